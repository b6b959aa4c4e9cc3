from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import BaseModel, Field

Arguments = Mapping[str, Any] | str
"""An object, or a model's own JSON text, which need not be valid."""

Event = dict[str, Any]
"""An AG-UI event of a run."""


class User(TypedDict):
    """The end user whom the key vouches for."""

    id: str
    claims: NotRequired[Mapping[str, Any]]
    user_pool: NotRequired[str]
    tool_token: NotRequired[str]


class Connect(BaseModel):
    """Where the user connects an account. The link works once, within an hour."""

    connection: str
    url: str


class Tool(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Any]
    safety: Literal["safe_read", "sensitive_read", "write_safe", "write_sensitive", "destructive"]
    connect: Connect | None = None


class Withheld(BaseModel):
    name: str
    reason: str


class Binding(BaseModel):
    """The tools for one step of a model."""

    tools: list[Tool]
    unbound: list[str]
    """Those that search_tools can bind."""
    withheld: list[Withheld]
    instructions: str = ""
    """For the system prompt, when some tools are unbound."""
    connect: list[Connect] = []
    unbound_tools: list[Tool] = Field(default=[], repr=False)


class Approval(BaseModel):
    id: str
    kind: Literal["user", "staff"]
    status: Literal["pending", "approved", "denied", "expired", "cancelled"]
    prompt: str
    why: list[str] = []
    can_remember: bool = False
    expires_at: datetime
    call: str
    tool: str
    user: str = ""
    conversation: str = ""


class CallError(BaseModel):
    code: str
    message: str
    took_effect: bool = False
    retry_after: str | None = None
    connect: Connect | None = None


class Question(BaseModel):
    """What an MCP server asks the user in the middle of a call. Its text is the server's, and untrusted."""

    id: str
    status: Literal["open", "accept", "decline", "cancel"]
    server: str
    message: str
    form: dict[str, Any] | None = Field(default=None, alias="schema")
    """The JSON Schema of the answer."""
    url: str = ""
    """In place of a form: a page that the user is asked to open."""
    expires_at: datetime


class Stage(BaseModel):
    name: str
    decision: str


class CallRecord(BaseModel):
    id: str
    tool: str
    status: Literal["pending", "running", "succeeded", "failed"]
    content: str
    """The text for the model, whatever the status."""
    error: CallError | None = None
    approval: Approval | None = None
    """The latest that was asked for."""
    question: Question | None = None
    """The latest that its MCP server asked."""
    handle: str = ""
    held: bool = False
    """It waits only for `wait`."""
    local: bool = False
    """It needs one of the session's functions."""
    stages: list[Stage] = Field(default=[], repr=False)

    @property
    def finished(self) -> bool:
        return self.status in ("succeeded", "failed")

    @property
    def waiting_for(self) -> Approval | None:
        """The approval that is open, if one is."""
        return self.approval if self.approval and self.approval.status == "pending" else None

    @property
    def asks(self) -> Question | None:
        """The question that is open, if one is."""
        return self.question if self.question and self.question.status == "open" else None


class Check(BaseModel):
    decision: Literal["allow", "user_approval", "staff_approval", "deny", "unknown"]
    """unknown when the rules read one of the session's functions."""
    reasons: list[str]
    approvals: list[Literal["user", "staff"]]
