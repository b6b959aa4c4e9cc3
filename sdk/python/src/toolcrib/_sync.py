from __future__ import annotations

import asyncio
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, Self

import httpx
from pydantic import PrivateAttr

from ._async import AsyncToolcrib
from ._functions import Functions
from ._protocol import Conversation, Exchange, RunJobs, RunStream, Server, Sleep, T
from ._types import Arguments, Binding, CallRecord, Check, Event, Tool, User


class Toolcrib:
    """A client of one server, at TOOLCRIB_URL with TOOLCRIB_API_KEY unless they are given."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, retries: int = 4, http: httpx.Client | None = None
    ) -> None:
        self._server = Server(url, api_key, retries)
        self._http = http or httpx.Client(limits=httpx.Limits(max_connections=None))

    def session(
        self,
        agent: str,
        *,
        user: User | None = None,
        conversation: str | None = None,
        functions: Functions | None = None,
    ) -> Session:
        """One user's conversation with an agent. `functions` run in this process, and need the work scope."""
        return Session(self, Conversation(self._server, agent, user, conversation, functions))

    def decide(self, approval_id: str, approve: bool, *, reason: str = "") -> CallRecord:
        """Answer an approval as staff, which needs the approve scope."""
        return self._run(self._server.decide(approval_id, approve, False, reason, wait=30))

    def follow(self, run_id: str) -> Iterator[Event]:
        """A run's events from its first to its last, through approvals and broken connections."""
        stream = RunStream(self._server, run_id)
        while True:
            try:
                with closing(self._http.send(stream.request(), stream=True)) as response:
                    if not response.is_success:
                        response.read()
                        stream.failed(response)
                    yield from filter(None, map(stream.read_line, _lines(response)))
            except httpx.TransportError as error:
                stream.failed(error)
            if stream.ended:
                return
            time.sleep(0.5)

    def serve(self, functions: Functions, *, concurrency: int = 8) -> None:
        """Be a worker until SIGINT or SIGTERM, and then finish the calls under way."""

        async def work() -> None:
            loop, task = asyncio.get_running_loop(), asyncio.current_task()
            loop.set_default_executor(ThreadPoolExecutor(concurrency + 1))
            if task and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
            async with AsyncToolcrib(self._server.url, self._server.key, retries=self._server.retries) as client:
                await client.serve(functions, concurrency=concurrency)

        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(work())

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, exchange: Exchange[T]) -> T:
        outcome: Any = None
        while True:
            try:
                effect = exchange.send(outcome)
            except StopIteration as end:
                result: T = end.value
                return result
            if isinstance(effect, Sleep):
                time.sleep(effect.seconds)
            elif isinstance(effect, RunJobs):
                outcome = [effect.functions._run(job) for job in effect.jobs]
            else:
                try:
                    outcome = self._http.send(effect)
                except httpx.TransportError as error:
                    outcome = error


def _lines(response: httpx.Response) -> Iterator[str]:
    """httpx's own also break at U+2028, which a model's text may hold."""
    rest = ""
    for text in response.iter_text():
        *lines, rest = (rest + text).split("\n")
        yield from lines


class Session:
    """One user's conversation with an agent. It holds no state, so any process can make it again."""

    def __init__(self, client: Toolcrib, conversation: Conversation) -> None:
        self._client, self._conversation = client, conversation

    def bind(self, message: str | None = None) -> Binding:
        """Select the tools for a user's message. Without one, keep what is bound and what search_tools has added."""
        return self._client._run(self._conversation.bind(message))

    def tools(self, message: str | None = None) -> list[Tool]:
        return self.bind(message).tools

    def check(self, tool: str, arguments: Arguments | None = None) -> Check:
        """Say what would be decided of a call. Its facts are read, and nothing else is sent."""
        return self._client._run(self._conversation.check(tool, arguments))

    def call(self, tool: str, arguments: Arguments | None = None, *, call_id: str | None = None) -> Call:
        """Return when the call has ended or waits for an approval. Pass the model's `call_id`, and a repeat is safe."""
        return self._attach(self._conversation.call(tool, arguments, call_id))

    def wait(self, call_id: str, timeout: float | None = None) -> Call:
        """Return a call when it has ended, or as it stands after `timeout` seconds. The id is Toolcrib's."""
        return self._attach(self._conversation.wait(call_id, timeout))

    def decide(self, approval_id: str, approve: bool, *, remember: bool = False) -> Call:
        """Pass on the user's answer, and return when the call has ended or waits for another approval."""
        return self._attach(self._conversation.decide(approval_id, approve, remember))

    def answer(self, call: CallRecord, content: dict[str, Any] | None) -> Call:
        """Pass on the user's answer to the call's question, or decline it with None."""
        action = "decline" if content is None else "accept"
        return self._attach(self._conversation.answer(call, action, content))

    def cancel(self, call_id: str) -> Call:
        return self._attach(self._conversation.server.cancel(call_id))

    def confirm_connection(self, code: str) -> str:
        """Take the code that the user's connecting ended with, and return the connection's name."""
        return self._client._run(self._conversation.confirm_connection(code))

    def stream(self, message: str) -> Iterator[Event]:
        """Send a message to an agent that has a model, and follow its run."""
        return self._client.follow(self._client._run(self._conversation.start_run(message)))

    def _attach(self, exchange: Exchange[CallRecord]) -> Call:
        call = Call(**dict(self._client._run(exchange)))
        call._session = self
        return call

    async def _run_async(self, exchange: Exchange[T]) -> T:
        return await asyncio.to_thread(self._client._run, exchange)


class Call(CallRecord):
    _session: Session = PrivateAttr()

    def wait(self, timeout: float | None = None) -> Call:
        """Return the call when it has ended, or as it stands after `timeout` seconds."""
        return self if self.finished else self._session.wait(self.id, timeout)
