"""Prints the address at which to sign in to an agent, and then makes the call on each line of input."""

import json
import sys

import anyio
from mcp import Client
from mcp.client.oauth import BrowserAuth


async def show(url: str) -> None:
    print(url, flush=True)


async def main() -> None:
    async with Client(sys.argv[1], auth=BrowserAuth("Desk", open_url=show)) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            result = await client.call_tool(*json.loads(line))
            print(result.model_dump_json(), flush=True)


anyio.run(main)
