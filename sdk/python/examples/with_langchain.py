import os
import sys
import uuid

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from notes import functions

from toolcrib import Toolcrib
from toolcrib.langchain import ToolcribMiddleware

session = Toolcrib().session("notes", user={"id": "ann"}, conversation=str(uuid.uuid4()), functions=functions)
model = ChatOpenAI(model=os.environ["MODEL"])
agent = create_agent(model, middleware=[ToolcribMiddleware(session)], checkpointer=InMemorySaver())

thread = {"configurable": {"thread_id": "1"}}
result = agent.invoke({"messages": [sys.argv[1]]}, thread)
while interrupts := result.get("__interrupt__"):
    answers = {
        each.id: {"approval": each.value["approval"], "approved": input(f"{each.value['prompt']} [y/n] ") == "y"}
        for each in interrupts
    }
    result = agent.invoke(Command(resume=answers), thread)
print(result["messages"][-1].text)
