import asyncio
import os
import sys
import uuid

from agents import Agent, Runner, set_default_openai_api
from notes import functions

from toolcrib import Toolcrib
from toolcrib.openai_agents import answer, call_of, tools

set_default_openai_api("chat_completions")
session = Toolcrib().session("notes", user={"id": "ann"}, conversation=str(uuid.uuid4()), functions=functions)


async def main() -> None:
    agent = Agent(name="notes", model=os.environ["MODEL"], tools=await tools(session))
    result = await Runner.run(agent, sys.argv[1])
    while result.interruptions:
        state = result.to_state()
        for item in result.interruptions:
            approval = (await call_of(session, item)).approval
            reply = await asyncio.to_thread(input, f"{approval.prompt if approval else item.name} [y/n] ")
            await answer(session, state, item, reply == "y")
        result = await Runner.run(agent, state)
    print(result.final_output)


asyncio.run(main())
