"""OpenAI's SDK, on Chat Completions."""

import json
from typing import Any

from openai import OpenAI
from task import INSTRUCTIONS, MODEL, PARAMETERS, SESSION_ID, TASK, read_page

from context_compactor import Compactor

compactor = Compactor()
client = OpenAI(http_client=compactor.http_client(session=SESSION_ID))

messages: list[Any] = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": TASK}]
while True:
    with client.chat.completions.stream(
        model=MODEL,
        messages=messages,
        tools=[{"type": "function", "function": {"name": "read_page", "parameters": PARAMETERS}}],
        stream_options={"include_usage": True},
    ) as stream:
        message = stream.get_final_completion().choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        page = read_page(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": page})
print(message.content)
