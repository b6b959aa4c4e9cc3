import asyncio
import os
import sys
import uuid

from notes import functions
from pydantic_ai import Agent, DeferredToolRequests

from toolcrib import Toolcrib
from toolcrib.pydantic_ai import ToolcribToolset, answer

session = Toolcrib().session("notes", user={"id": "ann"}, conversation=str(uuid.uuid4()), functions=functions)
model = f"openai-chat:{os.environ['MODEL']}"
agent = Agent(model, toolsets=[ToolcribToolset(session)], output_type=[str, DeferredToolRequests])


async def main() -> None:
    result = await agent.run(sys.argv[1])
    while isinstance(requests := result.output, DeferredToolRequests):
        approved = {
            call_id: await asyncio.to_thread(input, f"{asked['prompt']} [y/n] ") == "y"
            for call_id, asked in requests.metadata.items()
        }
        answers = await answer(session, requests, approved)
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=answers)
    print(result.output)


asyncio.run(main())
