import asyncio
import json
import subprocess
import sys

import frameworks
import pytest
from frameworks import PAUSED
from rig import User, functions, restart_server, staff

from toolcrib import AsyncToolcrib

pytestmark = pytest.mark.anyio


@pytest.fixture(params=frameworks.ALL)
async def turn(request, user, tmp_path):
    async with AsyncToolcrib() as client:

        def take(given, agent="a"):
            session = user.session(agent, client, functions=functions)
            return frameworks.ALL[request.param](session, tmp_path / "state", given)

        yield take


async def test_results_and_refusals_reach_the_model(turn, user):
    reply = await turn('note {"n":9007199254740993}\nnote {"n":-1}\ndouble {"n":21}')
    sent, refused, doubled = reply.split("\n")
    assert user.sent == [sent] == ['{"n":9007199254740993}']
    assert "Not below zero" in refused and doubled == "42"


@pytest.mark.parametrize("approved", [True, False])
async def test_the_users_answer_reaches_toolcrib(turn, user, approved):
    assert await turn('erase {"n":1}') == PAUSED
    assert user.sent == []
    assert ('{"n":1}' if approved else "denied") in await turn(approved)
    assert [call["approval"]["status"] for call in user.calls] == ["approved" if approved else "denied"]
    assert len(user.sent) == approved


async def test_a_state_that_is_resumed_twice_writes_once(turn, user, tmp_path):
    await turn('erase {"n":1}')
    stored = (tmp_path / "state").read_bytes()
    first = await turn(True)
    (tmp_path / "state").write_bytes(stored)
    assert user.sent == [first] == [await turn(True)]


async def test_staff_can_be_awaited(turn, user):
    running = asyncio.create_task(turn('refund {"n":1}'))
    while not running.done() and not user.calls:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    assert user.sent == []
    staff.decide(user.calls[0]["approval"]["id"], True)
    assert await running == '{"n":1}'


async def test_what_search_tools_finds_is_callable(turn, user):
    # The message fits refund best, which takes the only place.
    call = 'note {"n":1}\nrefund {"refunds an order":1}'
    assert await turn(call, "picky") == "not offered: note"
    await turn('search_tools {"query":"note"}\n' + call, "picky")
    assert user.sent == ['{"n":1}']


async def test_a_servers_question_is_dismissed(turn):
    assert await turn("book {}", "travel") == "cancel map[]"


async def test_a_pause_for_staff_outlasts_both_sides(tmp_path):
    users = {name: User() for name in frameworks.ALL}
    for name, user in users.items():
        assert (
            await frameworks.ALL[name](user.session(functions=functions), tmp_path / name, "pay {}", "pause") == PAUSED
        )
    restart_server()
    for user in users.values():
        staff.decide(user.calls[0]["approval"]["id"], True)
    stored = json.dumps({name: [user.id, str(tmp_path / name)] for name, user in users.items()})
    replies = await asyncio.to_thread(subprocess.check_output, [sys.executable, frameworks.__file__, stored], text=True)
    assert replies.splitlines() == [f"paid for {user.id}" for user in users.values()]
