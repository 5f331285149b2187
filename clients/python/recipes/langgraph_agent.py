"""LangGraph, with Claude."""

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from task import INSTRUCTIONS, MODEL, SESSION_ID, TASK, read_page

from context_compactor import Compactor

compactor = Compactor()
http_client = compactor.http_client(session=SESSION_ID)
model = ChatAnthropic(model=MODEL, max_tokens=1000, http_client=http_client)
with_tools = model.bind_tools([read_page])


def call_model(state: MessagesState) -> MessagesState:
    return {"messages": [with_tools.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}


graph = StateGraph(MessagesState)
graph.add_node("model", call_model)
graph.add_node("tools", ToolNode([read_page]))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")

start: MessagesState = {"messages": [HumanMessage(TASK)]}
for part in graph.compile().stream(start, {"recursion_limit": 100}, stream_mode="messages", version="v2"):
    if part["type"] == "messages" and part["data"][1]["langgraph_node"] == "model":
        print(part["data"][0].text, end="")
