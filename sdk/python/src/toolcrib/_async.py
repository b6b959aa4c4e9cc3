from __future__ import annotations

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any, Self

import httpx
from pydantic import PrivateAttr

from ._errors import ToolcribError, UnavailableError
from ._functions import Functions, Job, logger
from ._protocol import Conversation, Exchange, RunJobs, RunStream, Server, Sleep, T, segment
from ._types import Arguments, Binding, CallRecord, Check, Event, Tool, User

_HEARTBEAT_EVERY = 3
_MAX_CLAIMS = 100


class AsyncToolcrib:
    """`Toolcrib`, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retries: int = 4,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._server = Server(url, api_key, retries)
        self._http = http or httpx.AsyncClient(limits=httpx.Limits(max_connections=None))

    def session(
        self,
        agent: str,
        *,
        user: User | None = None,
        conversation: str | None = None,
        functions: Functions | None = None,
    ) -> AsyncSession:
        """One user's conversation with an agent. `functions` run in this process, and need the work scope."""
        return AsyncSession(self, Conversation(self._server, agent, user, conversation, functions))

    async def decide(self, approval_id: str, approve: bool, *, reason: str = "") -> CallRecord:
        """Answer an approval as staff, which needs the approve scope."""
        return await self._run(self._server.decide(approval_id, approve, False, reason, wait=30))

    async def follow(self, run_id: str) -> AsyncIterator[Event]:
        """A run's events from its first to its last, through approvals and broken connections."""
        stream = RunStream(self._server, run_id)
        while True:
            try:
                async with aclosing(await self._http.send(stream.request(), stream=True)) as response:
                    if not response.is_success:
                        await response.aread()
                        stream.failed(response)
                    rest = ""
                    async for text in response.aiter_text():
                        *lines, rest = (rest + text).split("\n")
                        for event in filter(None, map(stream.read_line, lines)):
                            yield event
            except httpx.TransportError as error:
                stream.failed(error)
            if stream.ended:
                return
            await asyncio.sleep(0.5)

    async def serve(self, functions: Functions, *, concurrency: int = 8) -> None:
        """Be a worker until cancelled, and then finish the calls under way. It outlasts restarts of the server."""
        if concurrency < 1 or not functions.names:
            raise ValueError("a worker needs at least one function, and a concurrency of at least 1")
        path, instance = f"/workers/{segment(functions.worker)}", f"{socket.gethostname()}:{os.getpid()}"
        running: set[asyncio.Task[None]] = set()

        async def keep_alive(job: Job) -> None:
            beat = {"claim": job["claim"], "instance": instance}
            while True:
                await asyncio.sleep(_HEARTBEAT_EVERY)
                with suppress(ToolcribError):
                    await self._run(self._server.send("POST", f"{path}/calls/{segment(job['id'])}/heartbeat", beat))

        async def answer(job: Job) -> None:
            heartbeats = asyncio.create_task(keep_alive(job))
            try:
                await self._run(self._server.answer(functions, job, await functions._run_async(job)))
            except ToolcribError as error:
                logger.error("the answer to %s could not be delivered: %s", job["id"], error)
            finally:
                heartbeats.cancel()

        try:
            while True:
                running = {task for task in running if not task.done()}
                if len(running) >= concurrency:
                    await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    continue
                room = min(concurrency - len(running), _MAX_CLAIMS)
                wanted = {"max": room, "functions": functions.names, "instance": instance}
                try:
                    await self._run(self._server.declare(functions))
                    claimed = await self._run(self._server.send("POST", f"{path}/claim", wanted))
                    running.update(asyncio.create_task(answer(job)) for job in claimed["calls"])
                except UnavailableError as error:
                    logger.warning("the worker keeps trying: %s", error)
                    await asyncio.sleep(1)
        finally:
            await asyncio.gather(*running)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, exchange: Exchange[T]) -> T:
        outcome: Any = None
        while True:
            try:
                effect = exchange.send(outcome)
            except StopIteration as end:
                result: T = end.value
                return result
            if isinstance(effect, Sleep):
                await asyncio.sleep(effect.seconds)
            elif isinstance(effect, RunJobs):
                outcome = await asyncio.gather(*map(effect.functions._run_async, effect.jobs))
            else:
                try:
                    outcome = await self._http.send(effect)
                except httpx.TransportError as error:
                    outcome = error


class AsyncSession:
    """`Session`, for asyncio."""

    def __init__(self, client: AsyncToolcrib, conversation: Conversation) -> None:
        self._client, self._conversation = client, conversation

    async def bind(self, message: str | None = None) -> Binding:
        """Select the tools for a user's message. Without one, keep what is bound and what search_tools has added."""
        return await self._run_async(self._conversation.bind(message))

    async def tools(self, message: str | None = None) -> list[Tool]:
        return (await self.bind(message)).tools

    async def check(self, tool: str, arguments: Arguments | None = None) -> Check:
        """Say what would be decided of a call. Its facts are read, and nothing else is sent."""
        return await self._run_async(self._conversation.check(tool, arguments))

    async def call(self, tool: str, arguments: Arguments | None = None, *, call_id: str | None = None) -> AsyncCall:
        """Return when the call has ended or waits for an approval. Pass the model's `call_id`, and a repeat is safe."""
        return await self._attach(self._conversation.call(tool, arguments, call_id))

    async def wait(self, call_id: str, timeout: float | None = None) -> AsyncCall:
        """Return a call when it has ended, or as it stands after `timeout` seconds. The id is Toolcrib's."""
        return await self._attach(self._conversation.wait(call_id, timeout))

    async def decide(self, approval_id: str, approve: bool, *, remember: bool = False) -> AsyncCall:
        """Pass on the user's answer, and return when the call has ended or waits for another approval."""
        return await self._attach(self._conversation.decide(approval_id, approve, remember))

    async def answer(self, call: CallRecord, content: dict[str, Any] | None) -> AsyncCall:
        """Pass on the user's answer to the call's question, or decline it with None."""
        action = "decline" if content is None else "accept"
        return await self._attach(self._conversation.answer(call, action, content))

    async def cancel(self, call_id: str) -> AsyncCall:
        return await self._attach(self._conversation.server.cancel(call_id))

    async def confirm_connection(self, code: str) -> str:
        """Take the code that the user's connecting ended with, and return the connection's name."""
        return await self._run_async(self._conversation.confirm_connection(code))

    async def stream(self, message: str) -> AsyncIterator[Event]:
        """Send a message to an agent that has a model, and follow its run."""
        async for event in self._client.follow(await self._run_async(self._conversation.start_run(message))):
            yield event

    async def _attach(self, exchange: Exchange[CallRecord]) -> AsyncCall:
        call = AsyncCall(**dict(await self._run_async(exchange)))
        call._session = self
        return call

    async def _run_async(self, exchange: Exchange[T]) -> T:
        return await self._client._run(exchange)


class AsyncCall(CallRecord):
    _session: AsyncSession = PrivateAttr()

    async def wait(self, timeout: float | None = None) -> AsyncCall:
        """Return the call when it has ended, or as it stands after `timeout` seconds."""
        return self if self.finished else await self._session.wait(self.id, timeout)
