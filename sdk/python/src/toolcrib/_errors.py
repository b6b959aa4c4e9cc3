from collections.abc import Mapping


class ToolcribError(Exception):
    """A fault of the request or the connection. A call that is refused or fails raises nothing."""


class APIError(ToolcribError):
    """The server refused the request."""

    def __init__(self, detail: str, status: int = 0, fields: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.fields = dict(fields or {})
        """What is wrong with each field that is to blame."""


class AuthenticationError(APIError):
    """The key is unknown or revoked."""


class PermissionDeniedError(APIError):
    """The key lacks a scope, or is tied to another agent or user."""


class NotFoundError(APIError):
    """There is no such agent, call or approval."""


class ConflictError(APIError):
    """It is too late, as for an approval that was decided otherwise."""


class InvalidRequestError(APIError):
    """The request is malformed or too large."""


class UnavailableError(ToolcribError):
    """The server could not be reached, or had no room, through all retries. The request may have arrived."""


class InvalidWebhookError(ToolcribError):
    """A request was not signed with the secret, or not lately."""


BY_STATUS: dict[int, type[APIError]] = {
    400: InvalidRequestError,
    401: AuthenticationError,
    403: PermissionDeniedError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidRequestError,
    422: InvalidRequestError,
}
