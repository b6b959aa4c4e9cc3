"""The API's exchanges, written once and without I/O: each yields its effects to the sync or the async client."""

import hashlib
import json
import math
import os
import time
import uuid
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from . import _json
from ._errors import BY_STATUS, APIError, ConflictError, InvalidRequestError, ToolcribError, UnavailableError
from ._functions import Answer, Functions, Job, logger
from ._types import Approval, Arguments, Binding, CallRecord, Check, Event, User

LONGEST_POLL = 30.0
ANSWER_FOR = 60.0
RECONNECT_FOR = 120.0
TIMEOUT = httpx.Timeout(3 * LONGEST_POLL, connect=10)


@dataclass(frozen=True)
class Sleep:
    seconds: float


@dataclass(frozen=True)
class RunJobs:
    """Is sent back an answer for each job."""

    functions: Functions
    jobs: list[Job]


T = TypeVar("T")
Exchange = Generator[httpx.Request | Sleep | RunJobs, Any, T]
"""A request is sent back its response, or the error that it met."""


def segment(name: str) -> str:
    return quote(name, safe="")


class Server:
    def __init__(self, url: str | None, api_key: str | None, retries: int) -> None:
        self.url = (url or os.environ.get("TOOLCRIB_URL") or "http://127.0.0.1:8080").rstrip("/")
        self.key = (api_key or os.environ.get("TOOLCRIB_API_KEY") or "").strip()
        self.retries = retries
        self._declared: dict[Functions, list[str]] = {}
        if not self.url.startswith(("http://", "https://")):
            raise ValueError("url, or TOOLCRIB_URL, must start with http:// or https://")
        if not self.key:
            raise ValueError("pass api_key, or set TOOLCRIB_API_KEY")

    def request(self, method: str, path: str, body: object = None, key: str = "") -> httpx.Request:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key
        content = None if body is None else _json.dumps(body)
        timeout = {"timeout": TIMEOUT.as_dict()}
        return httpx.Request(method, f"{self.url}/api/v1{path}", headers=headers, content=content, extensions=timeout)

    def read(self, response: httpx.Response | httpx.TransportError) -> Any:
        if isinstance(response, httpx.TransportError):
            raise UnavailableError(f"no answer from {self.url}: {response!r}") from response
        status = response.status_code
        try:
            body = _json.loads(response.content or b"{}")
        except ValueError:
            body = None
        if response.is_success and isinstance(body, dict):
            return body
        problem = body if isinstance(body, dict) else {}
        detail = problem.get("detail") or f"{self.url} answered {status}, and not as Toolcrib does"
        if status == 429 or status > 501:
            raise UnavailableError(detail)
        fields = {error["field"]: error["message"] for error in problem.get("errors", []) if "field" in error}
        raise BY_STATUS.get(status, APIError)(detail, status, fields)

    def send(self, method: str, path: str, body: object = None, key: str = "") -> Exchange[Any]:
        """Every request here is safe to repeat, by its nature or by its key."""
        for attempt in range(self.retries):
            try:
                return self.read((yield self.request(method, path, body, key)))
            except UnavailableError:
                yield Sleep(min(0.25 * 2**attempt, 5))
        return self.read((yield self.request(method, path, body, key)))

    def decide(self, approval_id: str, approve: bool, remember: bool, reason: str, wait: int) -> Exchange[CallRecord]:
        if not isinstance(approve, bool):
            raise TypeError("approve must be True or False")
        body = {"decision": "approve" if approve else "deny", "remember": remember, "reason": reason}
        call = yield from self.send("POST", f"/approvals/{segment(approval_id)}/decision?wait={wait}s", body)
        return CallRecord.model_validate(call)

    def approval(self, approval_id: str) -> Exchange[Approval]:
        return Approval.model_validate((yield from self.send("GET", f"/approvals/{segment(approval_id)}")))

    def cancel(self, call_id: str) -> Exchange[CallRecord]:
        return CallRecord.model_validate((yield from self.send("POST", f"/calls/{segment(call_id)}/cancel")))

    def declare(self, functions: Functions | None) -> Exchange[None]:
        if functions is None or self._declared.get(functions) == functions.names:
            return
        body = {"functions": functions._declarations()}
        declared = yield from self.send("POST", f"/workers/{segment(functions.worker)}/functions", body)
        self._declared[functions] = functions.names
        if declared["created"]:
            logger.warning("new tools, which no agent has yet: %s", ", ".join(declared["created"]))
        if declared["changed"]:
            logger.warning("withheld until a builder accepts their change: %s", ", ".join(declared["changed"]))

    def answer(self, functions: Functions, job: Job, answer: Answer) -> Exchange[None]:
        path = f"/workers/{segment(functions.worker)}/calls/{segment(job['id'])}/result"
        deadline = time.monotonic() + ANSWER_FOR
        while True:
            try:
                yield from self.send("POST", path, {"claim": job["claim"], **answer})
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                yield Sleep(1)
                continue
            except InvalidRequestError as error:
                if "result" not in answer:
                    raise
                answer = {"error": f"it ran, but its result was refused: {error}"}
                continue
            except ConflictError:
                logger.warning("the answer to %s came too late, or had already arrived", job["id"])
            return


class Conversation:
    def __init__(
        self, server: Server, agent: str, user: User | None, name: str | None, functions: Functions | None
    ) -> None:
        self.server, self.user, self.name, self.functions = server, user, name, functions
        self._path = f"/agents/{segment(agent)}"
        self._acting: dict[str, object] = {"user": user or {}, "conversation": name or ""}

    def bind(self, message: str | None, include_unbound: bool = False) -> Exchange[Binding]:
        yield from self.server.declare(self.functions)
        body = {**self._acting, "message": message or "", "current": not message, "include_unbound": include_unbound}
        return Binding.model_validate((yield from self.server.send("POST", f"{self._path}/bind", body)))

    def _body(self, tool: str, arguments: Arguments | None) -> dict[str, Any]:
        text = arguments if isinstance(arguments, str) else _json.dumps(arguments or {})
        body: dict[str, Any] = {**self._acting, "tool": tool, "arguments": text}
        if self.functions:
            body["local"] = {"worker": self.functions.worker, "functions": self.functions.names}
        return body

    def _key(self, call_id: str | None, tool: str, arguments: str) -> str:
        """Has the arguments in it too, as some models number their calls from the start in every turn."""
        if not call_id:
            return str(uuid.uuid4())
        if not self.name:
            raise ValueError("a call_id is unique only within a conversation, so give the session one")
        try:
            parsed = json.loads(arguments)
        except (ValueError, RecursionError):
            parsed = arguments
        return hashlib.sha256(json.dumps([self.name, call_id, tool, parsed], sort_keys=True).encode()).hexdigest()

    def check(self, tool: str, arguments: Arguments | None) -> Exchange[Check]:
        yield from self.server.declare(self.functions)
        checked = yield from self.server.send("POST", f"{self._path}/calls/check", self._body(tool, arguments))
        return Check.model_validate(checked)

    def call(
        self, tool: str, arguments: Arguments | None, call_id: str | None, hold: bool = False
    ) -> Exchange[CallRecord]:
        yield from self.server.declare(self.functions)
        body = {**self._body(tool, arguments), "hold": hold}
        made = yield from self.server.send(
            "POST", f"{self._path}/calls", body, self._key(call_id, tool, body["arguments"])
        )
        return (yield from self._settle(made, hold=hold))

    def wait(self, call_id: str, timeout: float | None, past: str | None = None) -> Exchange[CallRecord]:
        """Wait for the call's end or, given an approval to get past, for the next one too."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        first = yield from self._resume(call_id, "", False, 0, deadline)
        return (yield from self._settle(first, deadline=deadline, patient=past is None, past=past))

    def decide(self, approval_id: str, approve: bool, remember: bool = False, reason: str = "") -> Exchange[CallRecord]:
        call = yield from self.server.decide(approval_id, approve, remember, reason, wait=0)
        return call if call.finished else (yield from self.wait(call.id, None, past=approval_id))

    def answer(self, call: CallRecord, action: str, content: dict[str, Any] | None = None) -> Exchange[CallRecord]:
        if not call.asks:
            raise ToolcribError(f"{call.id} has no open question")
        body = {"action": action, "content": content or {}}
        yield from self.server.send("POST", f"/questions/{segment(call.asks.id)}/answer?wait=0s", body)
        return (yield from self.wait(call.id, None, past=call.asks.id))

    def _resume(self, call_id: str, waiting_for: str, hold: bool, wait: float, insist_until: float) -> Exchange[Any]:
        body = {"waiting_for": waiting_for, "hold": hold, "work": self.functions is not None}
        while True:
            try:
                return (yield from self.server.send("POST", f"/calls/{segment(call_id)}/resume?wait={wait:.3f}s", body))
            except UnavailableError:
                if time.monotonic() > insist_until:
                    raise
                yield Sleep(1)

    def _settle(
        self,
        made: dict[str, Any],
        *,
        hold: bool = False,
        deadline: float | None = None,
        patient: bool = False,
        past: str | None = None,
    ) -> Exchange[CallRecord]:
        while True:
            call = CallRecord.model_validate(made)
            if self.functions and (jobs := made.get("work")):
                for job, answer in zip(jobs, (yield RunJobs(self.functions, jobs)), strict=True):
                    yield from self.server.answer(self.functions, job, answer)
            latest = call.asks.id if call.asks else call.approval.id if call.approval else ""
            paused = hold if call.held else call.status == "pending" and not patient and latest != past
            if call.finished or paused:
                return call
            if call.held and call.local and not self.functions:
                raise ToolcribError(f"{call.id} needs the functions that it was made with; give them to the session")
            # Nobody else will run a function of this session's, so that is seen through whatever the time.
            left = (
                math.inf
                if deadline is None or (call.local and call.status == "running")
                else deadline - time.monotonic()
            )
            if left <= 0:
                return call
            insist_until = time.monotonic() + RECONNECT_FOR if deadline is None else deadline
            made = yield from self._resume(call.id, latest, hold, min(left, LONGEST_POLL), insist_until)

    def confirm_connection(self, code: str) -> Exchange[str]:
        connected = yield from self.server.send("POST", "/connections/confirm", {"code": code, "user": self.user or {}})
        return str(connected["connection"])

    def start_run(self, message: str) -> Exchange[str]:
        body = {**self._acting, "message": message}
        return str((yield from self.server.send("POST", f"{self._path}/runs?wait=0s", body, str(uuid.uuid4())))["id"])


class RunStream:
    """Where a reader is in a run's events, across connections."""

    def __init__(self, server: Server, run_id: str) -> None:
        self._server, self._run_id = server, run_id
        self._after = self._id = "0"
        self._data = ""
        self._heard = time.monotonic()
        self.ended = False

    def request(self) -> httpx.Request:
        self._data = ""
        return self._server.request("GET", f"/runs/{segment(self._run_id)}/events?after={self._after}")

    def read_line(self, line: str) -> Event | None:
        self._heard = time.monotonic()
        name, _, value = line.partition(": ")
        if name == "id":
            self._id = value
        elif name == "data":
            self._data = value
        if line or not self._data:
            return None
        event: Event = _json.loads(self._data)
        self._after, self._data = self._id, ""
        finished = event["type"] == "RUN_FINISHED" and event.get("outcome", {}).get("type") != "interrupt"
        self.ended = finished or event["type"] == "RUN_ERROR"
        return event

    def failed(self, response: httpx.Response | httpx.TransportError) -> None:
        """Raise, unless another connection may do better."""
        try:
            self._server.read(response)
        except UnavailableError:
            if time.monotonic() - self._heard > RECONNECT_FOR:
                raise
