"""What the adapters share."""

from typing import Literal

from ._async import AsyncSession
from ._protocol import Conversation, Exchange
from ._sync import Session
from ._types import Arguments, CallRecord

AnySession = Session | AsyncSession

Staff = Literal["wait", "pause"]
"""Whether a staff approval is waited for inside the tool, or pauses the agent so that its state can be stored."""

SEARCH_TOOLS = "search_tools"


def conversation_of(session: AnySession) -> Conversation:
    if not session._conversation.name:
        raise ValueError("give the session a conversation, so that a resumed agent finds its calls again")
    return session._conversation


def _first_question(call: CallRecord) -> bool:
    earlier = sum(stage.name in ("decision", "execute") for stage in call.stages)
    of_step = call.approval is not None and call.approval.call != call.id
    return earlier == int(of_step)


def advance(
    conversation: Conversation, tool: str, arguments: Arguments, call_id: str, *, approved: bool, staff: Staff
) -> Exchange[CallRecord]:
    """Take a call to its end, or to an approval that the framework must pause for.

    A framework's yes does not say what it was for, so it answers only a call's first approval.
    """
    call = yield from conversation.call(tool, arguments, call_id)
    if approved and call.waiting_for and call.waiting_for.kind == "user" and _first_question(call):
        call = yield from conversation.decide(call.waiting_for.id, True)
    while True:
        if call.asks:  # A framework's interrupt is a yes or a no, and cannot show a server's form.
            call = yield from conversation.answer(call, "cancel")
        elif staff == "wait" and call.waiting_for and call.waiting_for.kind == "staff":
            call = yield from conversation.wait(call.id, None, past=call.waiting_for.id)
        else:
            return call


def pass_on(conversation: Conversation, call: CallRecord, approved: bool) -> Exchange[CallRecord]:
    """Give Toolcrib the user's answer. They cannot approve for staff, but they can give the call up."""
    if call.waiting_for and call.waiting_for.kind == "user":
        return (yield from conversation.decide(call.waiting_for.id, approved))
    if not approved and call.status == "pending":
        return (yield from conversation.server.cancel(call.id))
    return call


def question(call: CallRecord) -> dict[str, object]:
    """What a paused call waits for, as plain data that a framework can store."""
    assert call.approval
    approval = call.approval.model_dump(mode="json", include={"kind", "prompt", "why", "expires_at", "tool"})
    return {**approval, "approval": call.approval.id, "call": call.id}
