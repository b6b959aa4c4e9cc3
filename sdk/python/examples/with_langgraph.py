import os
import sys
import uuid

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from notes import functions

from toolcrib import Toolcrib
from toolcrib.langchain import tools

session = Toolcrib().session("notes", user={"id": "ann"}, conversation=str(uuid.uuid4()), functions=functions)
model = ChatOpenAI(model=os.environ["MODEL"])


def think(state: MessagesState) -> MessagesState:
    return {"messages": [model.bind_tools(tools(session)).invoke(state["messages"])]}


graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools(session, sys.argv[1], unbound=True)))
graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
agent = graph.compile(checkpointer=InMemorySaver())

thread = {"configurable": {"thread_id": "1"}}
result = agent.invoke({"messages": [sys.argv[1]]}, thread)
while interrupts := result.get("__interrupt__"):
    answers = {
        each.id: {"approval": each.value["approval"], "approved": input(f"{each.value['prompt']} [y/n] ") == "y"}
        for each in interrupts
    }
    result = agent.invoke(Command(resume=answers), thread)
print(result["messages"][-1].text)
