"""The stand-in's answers, as each API streams them."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

TOOL = "read_page"
OUTPUT_TOKENS = 25


@dataclass(frozen=True)
class Reply:
    """Says `text`, or without one asks for the page `number`."""

    number: int
    model: str
    text: str | None
    signature: str | None
    prompt_tokens: int
    with_usage: bool

    @property
    def pieces(self) -> list[str]:
        whole = self.text or f'{{"page":{self.number}}}'
        return [whole[:5], whole[5:]]


def answer_in(format: str, reply: Reply) -> list[Json | str]:
    return chat(reply) if format == "chat" else [*(messages(reply) if format == "anthropic" else responses(reply))]


def error_in(format: str, tokens: int, window: int) -> tuple[int, Json | list[Json | str]]:
    """An overflow, which Responses reports inside a stream and with no figures."""
    if format == "anthropic":
        message = f"prompt is too long: {tokens} tokens > {window} maximum"
        return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    error = {"type": "invalid_request_error", "code": "context_length_exceeded"}
    if format == "chat":
        message = f"This model's maximum context length is {window} tokens. "
        message += f"However, your messages resulted in {tokens} tokens."
        return 400, {"error": error | {"message": message}}
    response = {"id": "resp_failed", "object": "response", "status": "in_progress", "output": []}
    failed = {"status": "failed", "error": error | {"message": "Your input exceeds the context window of this model."}}
    return 200, [
        {"type": "response.created", "sequence_number": 0, "response": response},
        {"type": "response.failed", "sequence_number": 1, "response": response | failed},
    ]


def messages(reply: Reply) -> list[Json]:
    content: list[tuple[Json, list[Json]]] = []
    if reply.signature:
        thought = {"type": "thinking_delta", "thinking": "One page at a time."}
        signed = {"type": "signature_delta", "signature": reply.signature}
        content.append(({"type": "thinking", "thinking": "", "signature": ""}, [thought, signed]))
    if reply.text:
        content.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": each} for each in reply.pieces]))
    else:
        call = {"type": "tool_use", "id": f"toolu_{reply.number}", "name": TOOL, "input": {}}
        content.append((call, [{"type": "input_json_delta", "partial_json": each} for each in reply.pieces]))
    usage = {"input_tokens": 10, "cache_read_input_tokens": reply.prompt_tokens - 10, "cache_creation_input_tokens": 0}
    message: Json = {"id": f"msg_{reply.number}", "type": "message", "role": "assistant", "model": reply.model}
    message |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage | {"output_tokens": 1}}
    events: list[Json] = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(content):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    end = {"stop_reason": "end_turn" if reply.text else "tool_use", "stop_sequence": None}
    events.append({"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}})
    return [*events, {"type": "message_stop"}]


def chat(reply: Reply) -> list[Json | str]:
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    if reply.text:
        deltas += [{"content": each} for each in reply.pieces]
    else:
        call = {"index": 0, "id": f"call_{reply.number}", "type": "function"}
        deltas = [{"role": "assistant", "tool_calls": [call | {"function": {"name": TOOL, "arguments": ""}}]}]
        deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": each}}]} for each in reply.pieces]
    choices: list[Json] = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop" if reply.text else "tool_calls"})
    chunk: Json = {"id": f"chatcmpl-{reply.number}", "object": "chat.completion.chunk", "created": 1}
    chunk["model"] = reply.model
    usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": OUTPUT_TOKENS}
    counted = chunk | {"choices": [], "usage": usage | {"total_tokens": sum(usage.values())}}
    return [*(chunk | {"choices": [choice]} for choice in choices), *([counted] if reply.with_usage else []), "[DONE]"]


def responses(reply: Reply) -> list[Json]:
    id, whole = f"{'msg' if reply.text else 'fc'}_{reply.number}", "".join(reply.pieces)
    item: Json
    inner: list[Json]
    if reply.text:
        part: Json = {"type": "output_text", "text": whole, "annotations": [], "logprobs": []}
        item, empty = {"type": "message", "role": "assistant", "content": [part]}, dict[str, Any](content=[])
        inner = [
            {"type": "response.content_part.added", "part": part | {"text": ""}},
            *({"type": "response.output_text.delta", "delta": each, "logprobs": []} for each in reply.pieces),
            {"type": "response.output_text.done", "text": whole, "logprobs": []},
            {"type": "response.content_part.done", "part": part},
        ]
        inner = [event | {"content_index": 0} for event in inner]
    else:
        item = {"type": "function_call", "call_id": f"call_{reply.number}", "name": TOOL, "arguments": whole}
        empty = {"arguments": ""}
        inner = [{"type": "response.function_call_arguments.delta", "delta": each} for each in reply.pieces]
        inner.append({"type": "response.function_call_arguments.done", "name": TOOL, "arguments": whole})
    item |= {"id": id, "status": "completed"}
    usage = {
        "input_tokens": reply.prompt_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.prompt_tokens + OUTPUT_TOKENS,
    }
    response: Json = {"id": f"resp_{reply.number}", "object": "response", "created_at": 1, "model": reply.model}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    events: list[Json] = [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty | {"status": "in_progress"}},
        *(event | {"output_index": 0, "item_id": id} for event in inner),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "output": [item], "usage": usage},
        },
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]
