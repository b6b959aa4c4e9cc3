"""Toolcrib's tools in LangChain and LangGraph.

An approval is an interrupt. Resume a user's with `Command(resume={"approval": id, "approved": True})`, and a staff
approval with any value once it is decided.
"""

import uuid
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command, interrupt
from pydantic import PrivateAttr

from ._adapting import AnySession, Staff, advance, conversation_of, question
from ._errors import ConflictError, NotFoundError
from ._protocol import Conversation, Exchange, T
from ._sync import Session
from ._types import Tool

__all__ = ["ToolcribMiddleware", "atools", "tools"]


def _run_sync(session: AnySession, exchange: Exchange[T]) -> T:
    if not isinstance(session, Session):
        raise TypeError("a session of AsyncToolcrib needs ainvoke or astream")
    return session._client._run(exchange)


def _relay(conversation: Conversation, answer: object) -> Exchange[None]:
    """LangGraph hands out resume values by position, and calls in one node share those. So each names its approval."""
    if not isinstance(answer, Mapping) or not isinstance(approved := answer.get("approved"), bool):
        return
    # A node that runs again is given its earlier answers again.
    with suppress(ConflictError, NotFoundError):
        approval = yield from conversation.server.approval(str(answer.get("approval")))
        user_id = conversation.user["id"] if conversation.user else ""
        if (approval.status, approval.conversation, approval.user) != ("pending", conversation.name, user_id):
            return
        if approval.kind == "user":
            yield from conversation.server.decide(approval.id, approved, answer.get("remember") is True, "", wait=0)
        elif not approved:
            yield from conversation.server.cancel(approval.call)


class _Tool(BaseTool):
    _session: AnySession = PrivateAttr()
    _staff: Staff = PrivateAttr()

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        # The only hook that sees the call's id, for a tool whose schema is JSON.
        return (), {"arguments": tool_input, "call_id": tool_call_id or str(uuid.uuid4())}

    def _advance(self, arguments: dict[str, Any], call_id: str, answer: object) -> Exchange[str | dict[str, object]]:
        conversation = conversation_of(self._session)
        yield from _relay(conversation, answer)
        call = yield from advance(conversation, self.name, arguments, call_id, approved=False, staff=self._staff)
        return question(call) if call.waiting_for else call.content

    def _run(self, arguments: dict[str, Any], call_id: str) -> str:
        answer = None
        while not isinstance(outcome := _run_sync(self._session, self._advance(arguments, call_id, answer)), str):
            answer = interrupt(outcome)
        return outcome

    async def _arun(self, arguments: dict[str, Any], call_id: str) -> str:
        answer = None
        while not isinstance(outcome := await self._session._run_async(self._advance(arguments, call_id, answer)), str):
            answer = interrupt(outcome)
        return outcome


def _adapt(session: AnySession, tool: Tool, staff: Staff) -> BaseTool:
    adapted = _Tool(name=tool.name, description=tool.description, args_schema=tool.input_schema)
    adapted._session, adapted._staff = session, staff
    return adapted


def _tools(session: AnySession, message: str | None, staff: Staff, unbound: bool) -> Exchange[list[BaseTool]]:
    binding = yield from conversation_of(session).bind(message, include_unbound=unbound)
    return [_adapt(session, tool, staff) for tool in binding.tools + binding.unbound_tools]


def tools(
    session: Session, message: str | None = None, *, staff: Staff = "wait", unbound: bool = False
) -> list[BaseTool]:
    """The tools that are bound now, for a graph of your own. With selection on, give its ToolNode the `unbound` too."""
    return _run_sync(session, _tools(session, message, staff, unbound))


async def atools(
    session: AnySession, message: str | None = None, *, staff: Staff = "wait", unbound: bool = False
) -> list[BaseTool]:
    """`tools`, for asyncio."""
    return await session._run_async(_tools(session, message, staff, unbound))


ToolOutcome = ToolMessage | Command[Any]


class ToolcribMiddleware(AgentMiddleware[Any, Any]):
    """For `create_agent(middleware=[...])`. It binds the tools anew for each step of the model."""

    def __init__(self, session: AnySession, *, staff: Staff = "wait") -> None:
        conversation_of(session)
        self._session, self._staff = session, staff

    def _offer(self, request: ModelRequest[Any]) -> Exchange[ModelRequest[Any]]:
        last = request.messages[-1] if request.messages else None
        bound = yield from _tools(
            self._session, last.text if isinstance(last, HumanMessage) else None, self._staff, False
        )
        return request.override(tools=[*request.tools, *bound])

    def _route(self, request: ToolCallRequest) -> ToolCallRequest:
        """A tool that the agent does not have itself is Toolcrib's to run or refuse."""
        unlisted = Tool(name=request.tool_call["name"], description="", input_schema={}, safety="write_safe")
        return request if request.tool else request.override(tool=_adapt(self._session, unlisted, self._staff))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(_run_sync(self._session, self._offer(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await self._session._run_async(self._offer(request)))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolOutcome]
    ) -> ToolOutcome:
        return handler(self._route(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolOutcome]]
    ) -> ToolOutcome:
        return await handler(self._route(request))
