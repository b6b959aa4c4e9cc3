import base64
import hmac
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from . import _json
from ._errors import InvalidWebhookError

_TOLERANCE = 300


class Webhook(BaseModel):
    """A notification, or a webhook tool's call, which has `call` and `user` too."""

    id: str
    """The same on every attempt to deliver it."""
    type: str
    timestamp: datetime
    data: dict[str, Any]
    call: str | None = None
    user: dict[str, str] | None = None


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> Webhook:
    """Read a request's raw body, if it was signed with the secret in the last five minutes."""
    key = base64.b64decode(secret.removeprefix("whsec_")) if secret.startswith("whsec_") else secret.encode()
    if not key:
        raise ValueError("the webhook's secret is empty")
    named = {name.lower(): value for name, value in headers.items()}
    message_id, sent_at = named.get("webhook-id", ""), named.get("webhook-timestamp", "")
    raw = body.encode() if isinstance(body, str) else body
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{sent_at}.".encode() + raw, "sha256"))
    if not any(hmac.compare_digest(given.encode(), expected) for given in named.get("webhook-signature", "").split()):
        raise InvalidWebhookError("the signature does not match; pass the body as it arrived, unparsed")
    if not sent_at.isdecimal() or abs(time.time() - int(sent_at)) > _TOLERANCE:
        raise InvalidWebhookError("the request was not signed within the last five minutes")
    return Webhook.model_validate({**_json.loads(raw), "id": message_id})
