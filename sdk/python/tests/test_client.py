import asyncio
import json
import re
from decimal import Decimal

import httpx
import pytest
from rig import admin, functions, ran, restart_server, staff

import toolcrib
from toolcrib import AsyncToolcrib, Functions, Toolcrib, verify_webhook


def test_a_repeated_call_writes_once_and_keeps_its_digits(user):
    arguments = {"n": Decimal("19.90")}
    first, again = (user.session().call("note", arguments, call_id="call_1") for _ in range(2))
    assert (first.status, first.id) == ("succeeded", again.id)
    assert user.sent == ['{"n":19.90}']


def test_a_servers_question_is_answered(user):
    session = user.session("travel")
    call = session.call("book", {})
    assert "seat_row" in call.asks.form["properties"]
    assert session.answer(call, {"seat_row": 7}).content == "accept map[seat_row:7]"
    assert session.answer(session.call("book", {}), None).content == "decline map[]"


def test_a_lost_answer_is_asked_for_again(user):
    lost = []

    def lose_the_first(response):
        if not lost:
            lost.append(response)
            raise httpx.ReadError("cut")

    client = Toolcrib(http=httpx.Client(event_hooks={"response": [lose_the_first]}))
    assert user.session(client=client).call("note", {"n": 1}).status == "succeeded"
    assert lost and user.sent == ['{"n":1}']


def test_a_refusal_is_a_result_and_a_fault_is_typed(user):
    refused = user.session().call("note", {"n": -1})
    assert refused.error.code == "POLICY_DENIED" and "Not below zero" in refused.content
    assert user.session().call("note", "{oops").error.code == "INVALID_ARGUMENTS"
    with pytest.raises(toolcrib.AuthenticationError):
        user.session(client=Toolcrib(api_key="wrong")).tools()
    with pytest.raises(toolcrib.NotFoundError):
        user.session("nobody").tools()


def test_a_check_sends_nothing_and_the_user_decides(user):
    session = user.session()
    assert session.check("erase", {"n": 1}).decision == "user_approval"
    assert user.calls == []
    approval = session.call("erase", {"n": 1}).waiting_for
    assert session.decide(approval.id, True).status == "succeeded"
    with pytest.raises(toolcrib.ConflictError):
        session.decide(approval.id, False)
    assert session.cancel(session.call("erase", {"n": 2}).id).error.code == "CANCELLED"
    assert user.sent == ['{"n":1}']


@pytest.mark.anyio
async def test_a_wait_for_staff_outlasts_a_restart(user):
    call = await user.session(client=AsyncToolcrib()).call("refund", {"n": 1})
    assert (await call.wait(timeout=0.05)).status == "pending"
    waiting = asyncio.create_task(call.wait())
    await asyncio.to_thread(restart_server)
    staff.decide(call.approval.id, True)
    assert (await waiting).content == '{"n":1}'


def test_an_account_is_connected_from_bind(user):
    session = user.session()
    mail = lambda: next(tool for tool in session.tools() if tool.name == "send_mail")  # noqa: E731
    with httpx.Client(follow_redirects=True) as browser:
        form = browser.get(mail().connect.url)
        page = browser.post(form.url, data={"secret": "the-users-own-token"}).text
    assert session.confirm_connection(re.search(r"<code[^>]*>([^<]+)", page)[1]) == "mail"
    assert mail().connect is None


def test_a_run_is_streamed_through_an_approval(user):
    session, reply = user.session(), ""
    for event in session.stream('erase {"n":1}'):
        for interrupt in event.get("outcome", {}).get("interrupts", []):
            session.decide(interrupt["id"], True)
        if event["type"] == "TEXT_MESSAGE_CONTENT":
            reply += event["delta"]
    assert '{"n":1}' in reply


def test_a_webhook_names_its_user_and_call(user):
    call = user.session().call("hook", {"n": 1})
    echo, secret = json.loads(call.content), "whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz"
    hook = verify_webhook(echo["body"], echo["headers"], secret)
    assert (hook.call, hook.user["id"], hook.data) == (call.id, user.id, {"n": 1})
    with pytest.raises(toolcrib.InvalidWebhookError):
        verify_webhook(echo["body"] + " ", echo["headers"], secret)


def test_functions_run_in_the_calling_process(user):
    session = user.session(functions=functions)
    lookup = next(tool for tool in session.tools() if tool.name == "lookup")
    assert (lookup.description, lookup.input_schema["required"]) == ("Finds an order.", ["n"])
    assert session.call("double", {"n": Decimal("1.00000000000000000001")}).content == "2.00000000000000000002"
    assert "no such order" in session.call("lookup", {"n": 404}).content
    failed = session.call("lookup", {"n": 500}).content
    assert "RuntimeError" in failed and "password" not in failed
    assert [session.call("ship", {"n": n}).status for n in (13, 14)] == ["failed", "succeeded"]
    assert user.sent == ['{"n":14}']


def test_a_function_runs_only_after_staff_have_approved(user):
    call = user.session(functions=functions).call("pay")
    staff.decide(call.approval.id, True)
    assert call.id not in ran
    assert user.session(functions=functions).wait(call.id).content == f"paid for {user.id}"
    assert ran.count(call.id) == 1


@pytest.mark.anyio
async def test_a_worker_serves_a_server_side_agent_across_a_restart(user):
    async with AsyncToolcrib() as client:
        worker = asyncio.create_task(client.serve(functions))
        session = user.session(client=client)
        assert (await session.call("double", {"n": 2})).content == "4"
        assert next(each for each in admin("GET", "/workers")["items"] if each["name"] == "crm")["connected"]
        await asyncio.to_thread(restart_server)
        events = [event async for event in session.stream('double {"n":21}')]
        assert "42" in "".join(event["delta"] for event in events if event["type"] == "TEXT_MESSAGE_CONTENT")
        worker.cancel()
        await asyncio.wait([worker])


def test_a_function_needs_type_hints():
    with pytest.raises(TypeError, match="n needs a type hint"):
        Functions("w").tool(lambda n: n)
