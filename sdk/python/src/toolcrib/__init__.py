"""Governed tool calls and function tools for a Toolcrib server."""

from ._async import AsyncCall, AsyncSession, AsyncToolcrib
from ._errors import (
    APIError,
    AuthenticationError,
    ConflictError,
    InvalidRequestError,
    InvalidWebhookError,
    NotFoundError,
    PermissionDeniedError,
    ToolcribError,
    UnavailableError,
)
from ._functions import Context, Declined, Functions
from ._sync import Call, Session, Toolcrib
from ._types import Approval, Binding, CallError, CallRecord, Check, Connect, Event, Question, Tool, User
from ._webhooks import Webhook, verify_webhook

__all__ = [
    "APIError",
    "Approval",
    "AsyncCall",
    "AsyncSession",
    "AsyncToolcrib",
    "AuthenticationError",
    "Binding",
    "Call",
    "CallError",
    "CallRecord",
    "Check",
    "ConflictError",
    "Connect",
    "Context",
    "Declined",
    "Event",
    "Functions",
    "InvalidRequestError",
    "InvalidWebhookError",
    "NotFoundError",
    "PermissionDeniedError",
    "Question",
    "Session",
    "Tool",
    "Toolcrib",
    "ToolcribError",
    "UnavailableError",
    "User",
    "Webhook",
    "verify_webhook",
]
