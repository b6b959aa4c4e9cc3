"""Toolcrib's tools in the OpenAI Agents SDK."""

import json
from typing import Any

from agents import AgentBase, FunctionTool, RunContextWrapper, RunState, ToolApprovalItem
from agents import Tool as AgentTool
from agents.tool_context import ToolContext

from ._adapting import SEARCH_TOOLS, AnySession, Staff, advance, conversation_of, pass_on
from ._json import may_be_rounded
from ._types import Arguments, CallRecord, Tool

__all__ = ["answer", "call_of", "tools"]

_ASK_AGAIN = "The call did not run, as it now needs the user's approval. Call the tool again, and they will be asked."


def _as_asked(text: str) -> Arguments:
    """The SDK asks about approval with parsed arguments, so the call that this opened is found by those."""
    try:
        parsed = json.loads(text)
    except ValueError:
        return text
    return parsed if isinstance(parsed, dict) and not may_be_rounded(parsed) else text


async def tools(session: AnySession, message: str | None = None, *, staff: Staff = "wait") -> list[AgentTool]:
    """The tools for `Agent(tools=...)`. With selection on, pass the user's message."""
    conversation, run = conversation_of(session), session._run_async
    binding = await run(conversation.bind(message, include_unbound=True))
    bound = {tool.name for tool in binding.tools}
    opened: set[str] = set()

    def adapt(tool: Tool) -> FunctionTool:
        async def needs_approval(_: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
            check = await run(conversation.check(tool.name, arguments))
            if check.decision in ("allow", "deny") or may_be_rounded(arguments):
                return "user" in check.approvals
            opened.add(call_id)
            approval = (await run(conversation.call(tool.name, arguments, call_id, hold=True))).waiting_for
            return approval is not None and (approval.kind == "user" or staff == "pause")

        async def invoke(context: ToolContext[Any], text: str) -> str:
            call_id = context.tool_call_id
            approved = context.is_tool_approved(tool.name, call_id) is True
            arguments = _as_asked(text) if approved or call_id in opened else text
            call = await run(advance(conversation, tool.name, arguments, call_id, approved=approved, staff="wait"))
            if tool.name == SEARCH_TOOLS:
                bound.update(found.name for found in (await run(conversation.bind(None))).tools)
            # A tool that has begun can no longer interrupt. A workflow is left waiting, as its earlier steps stand.
            if call.waiting_for and call.waiting_for.call == call.id:
                await run(conversation.server.cancel(call.id))
                return _ASK_AGAIN
            return call.content

        def is_enabled(_: RunContextWrapper[Any], __: AgentBase) -> bool:
            return tool.name in bound

        return FunctionTool(
            name=tool.name,
            description=tool.description,
            params_json_schema=tool.input_schema,
            on_invoke_tool=invoke,
            strict_json_schema=False,
            is_enabled=is_enabled,
            needs_approval=needs_approval,
        )

    return [adapt(tool) for tool in binding.tools + binding.unbound_tools]


async def call_of(session: AnySession, item: ToolApprovalItem) -> CallRecord:
    """The call behind an interruption. Its `waiting_for` says who is asked, and what to show them."""
    call = conversation_of(session).call(item.name or "", _as_asked(item.arguments or ""), item.call_id, hold=True)
    return await session._run_async(call)


async def answer(session: AnySession, state: RunState[Any, Any], item: ToolApprovalItem, approved: bool) -> CallRecord:
    """Give the user's answer to Toolcrib and to the run's state. The call that is returned may wait for staff next."""
    call = await session._run_async(pass_on(conversation_of(session), await call_of(session, item), approved))
    # A call that staff approved meanwhile has run, and the model must learn of that.
    if approved or (call.finished and call.approval and call.approval.status == "approved"):
        state.approve(item)
    else:
        state.reject(item, rejection_message=call.content)
    return call
