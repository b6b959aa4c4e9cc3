"""Toolcrib's tools in Pydantic AI."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai import ApprovalRequired, DeferredToolRequests, DeferredToolResults, RunContext, ToolDefinition
from pydantic_ai.messages import ModelResponse
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ._adapting import SEARCH_TOOLS, AnySession, Staff, advance, conversation_of, pass_on, question
from ._types import Arguments, Binding

__all__ = ["ToolcribToolset", "answer"]

_CHECKED_BY_TOOLCRIB = SchemaValidator(core_schema.any_schema())


def _as_written(ctx: RunContext[Any], parsed: dict[str, Any]) -> Arguments:
    """The model's own text, in which no number has been rounded, unless the arguments were changed since."""
    for message in reversed(ctx.messages):
        for part in message.tool_calls if isinstance(message, ModelResponse) else []:
            if part.tool_call_id == ctx.tool_call_id:
                return part.args if isinstance(part.args, str) and part.args_as_dict() == parsed else parsed
    return parsed


class ToolcribToolset(AbstractToolset[Any]):
    """For `Agent(toolsets=[...])`. Add `DeferredToolRequests` to the output types, so that the run can pause."""

    def __init__(self, session: AnySession, *, staff: Staff = "wait") -> None:
        self._session, self._conversation, self._staff = session, conversation_of(session), staff
        self._binding: Binding | None = None

    @property
    def id(self) -> str:
        return "toolcrib"

    async def for_run(self, ctx: RunContext[Any]) -> AbstractToolset[Any]:
        return ToolcribToolset(self._session, staff=self._staff)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        if self._binding is None:
            prompt = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or []
            message = " ".join(part for part in prompt if isinstance(part, str))
            self._binding = await self._session._run_async(self._conversation.bind(message))
        return {
            tool.name: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(
                    name=tool.name, description=tool.description, parameters_json_schema=tool.input_schema, strict=False
                ),
                max_retries=1,
                args_validator=_CHECKED_BY_TOOLCRIB,
            )
            for tool in self._binding.tools
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str:
        arguments, call_id, run = _as_written(ctx, tool_args), ctx.tool_call_id or "", self._session._run_async
        approved = ctx.tool_call_approved
        call = await run(advance(self._conversation, name, arguments, call_id, approved=approved, staff=self._staff))
        if call.waiting_for:
            raise ApprovalRequired(metadata=question(call))
        if name == SEARCH_TOOLS:
            self._binding = await run(self._conversation.bind(None))
        return call.content


async def answer(
    session: AnySession, requests: DeferredToolRequests, approved: Mapping[str, bool] | bool
) -> DeferredToolResults:
    """Give the user's answers, one for all or one for each tool call's id, to Toolcrib. Resume with the result.

    For a staff approval, True only lets the agent go on. Requests of other tools are left for you to add.
    """
    conversation, results = conversation_of(session), DeferredToolResults()
    for part in requests.approvals:
        asked = requests.metadata.get(part.tool_call_id, {})
        if "approval" not in asked or "call" not in asked:
            continue
        yes = approved if isinstance(approved, bool) else approved[part.tool_call_id]
        call = await session._run_async(conversation.wait(asked["call"], 0))
        if not yes or (call.waiting_for and call.waiting_for.id == asked["approval"]):
            await session._run_async(pass_on(conversation, call, yes))
        # Whatever the answer, the tool then fetches what came of the call.
        results.approvals[part.tool_call_id] = True
    return results
