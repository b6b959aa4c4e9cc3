"""One turn in each framework, with nothing kept between turns but a file.

Given a message, a turn begins. Given True or False, it resumes with that answer. It returns the reply, or PAUSED.
"""

import asyncio
import json
import sys
from pathlib import Path

from rig import User, functions

PAUSED = "paused"


async def openai_agents(session, file, given, staff="wait"):
    from agents import Agent, OpenAIChatCompletionsModel, Runner, RunState
    from openai import AsyncOpenAI

    from toolcrib.openai_agents import answer, tools

    offered = await tools(session, given if isinstance(given, str) else None, staff=staff)
    agent = Agent(name="a", model=OpenAIChatCompletionsModel("m", AsyncOpenAI()), tools=offered)
    if isinstance(given, bool):
        approved, given = given, await RunState.from_string(agent, file.read_text())
        for item in given.get_interruptions():
            await answer(session, given, item, approved)
    result = await Runner.run(agent, given)
    file.write_text(result.to_state().to_string())
    return PAUSED if result.interruptions else result.final_output


async def pydantic_ai(session, file, given, staff="wait"):
    from pydantic import TypeAdapter
    from pydantic_ai import Agent, DeferredToolRequests
    from pydantic_ai.messages import ModelMessage

    from toolcrib.pydantic_ai import ToolcribToolset, answer

    stored = TypeAdapter(tuple[list[ModelMessage], DeferredToolRequests])
    toolset = ToolcribToolset(session, staff=staff)
    agent = Agent("openai-chat:m", toolsets=[toolset], output_type=[str, DeferredToolRequests])
    if isinstance(given, bool):
        messages, requests = stored.validate_json(file.read_bytes())
        result = await agent.run(message_history=messages, deferred_tool_results=await answer(session, requests, given))
    else:
        result = await agent.run(given)
    if isinstance(result.output, str):
        return result.output
    file.write_bytes(stored.dump_json((result.all_messages(), result.output)))
    return PAUSED


async def _run_graph(build, file, given):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.types import Command

    thread = {"configurable": {"thread_id": "1"}}
    async with AsyncSqliteSaver.from_conn_string(str(file)) as saver:
        graph, start = build(saver), {"messages": [given]}
        if isinstance(given, bool):
            (interrupt,) = (await graph.aget_state(thread)).interrupts
            start = Command(resume={"approval": interrupt.value["approval"], "approved": given})
        result = await graph.ainvoke(start, thread)
    return PAUSED if "__interrupt__" in result else result["messages"][-1].text


async def langchain(session, file, given, staff="wait"):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from toolcrib.langchain import ToolcribMiddleware

    model, middleware = ChatOpenAI(model="m"), [ToolcribMiddleware(session, staff=staff)]
    return await _run_graph(lambda saver: create_agent(model, middleware=middleware, checkpointer=saver), file, given)


async def langgraph(session, file, given, staff="wait"):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    from toolcrib.langchain import atools

    async def think(state):
        model = ChatOpenAI(model="m").bind_tools(await atools(session))
        return {"messages": [await model.ainvoke(state["messages"])]}

    every = await atools(session, given if isinstance(given, str) else None, staff=staff, unbound=True)
    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(every))
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    return await _run_graph(lambda saver: graph.compile(checkpointer=saver), file, given)


ALL = {turn.__name__: turn for turn in (openai_agents, pydantic_ai, langchain, langgraph)}

if __name__ == "__main__":

    async def resume_all():
        for name, (user, file) in json.loads(sys.argv[1]).items():
            print(await ALL[name](User(user).session(functions=functions), Path(file), True, "pause"))

    asyncio.run(resume_all())
