"""Anthropic's SDK, with thinking, and a cache mark that moves to the newest message."""

from typing import Any

from anthropic import Anthropic
from task import INSTRUCTIONS, MODEL, PARAMETERS, SESSION_ID, TASK, read_page

from context_compactor import Compactor

compactor = Compactor()
client = Anthropic(http_client=compactor.http_client(session=SESSION_ID))

messages: list[Any] = [{"role": "user", "content": [{"type": "text", "text": TASK}]}]
while True:
    newest = messages[-1]["content"][-1]
    newest["cache_control"] = {"type": "ephemeral"}
    with client.messages.stream(
        model=MODEL,
        max_tokens=1000,
        thinking={"type": "adaptive"},
        system=INSTRUCTIONS,
        tools=[{"name": "read_page", "input_schema": PARAMETERS}],
        messages=messages,
    ) as stream:
        message = stream.get_final_message()
    del newest["cache_control"]
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": read_page(int(str(block.input["page"])))}
        for block in message.content
        if block.type == "tool_use"
    ]
    if not results:
        break
    messages += [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]
print(*(block.text for block in message.content if block.type == "text"))
