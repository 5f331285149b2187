// Anthropic's SDK, with thinking, and a cache mark that moves to the newest message.

import Anthropic from "@anthropic-ai/sdk";
import { Compactor } from "context-compactor";
import { INSTRUCTIONS, MODEL, PARAMETERS, readPage, SESSION_ID, TASK } from "./task.ts";

const compactor = new Compactor();
const fetch = compactor.fetch({ session: SESSION_ID });
const client = new Anthropic({ fetch });

const earlier: Anthropic.MessageParam[] = [];
let newest: (Anthropic.TextBlockParam | Anthropic.ToolResultBlockParam)[] = [{ type: "text", text: TASK }];
while (newest.length) {
  const marked = newest.map((block) => ({ ...block, cache_control: { type: "ephemeral" as const } }));
  const stream = client.messages.stream({
    model: MODEL,
    max_tokens: 1000,
    thinking: { type: "adaptive" },
    system: INSTRUCTIONS,
    tools: [{ name: "read_page", input_schema: PARAMETERS }],
    messages: [...earlier, { role: "user", content: marked }],
  });
  const { content } = await stream.on("text", (text) => process.stdout.write(text)).finalMessage();
  earlier.push({ role: "user", content: newest }, { role: "assistant", content });
  newest = content
    .filter((block) => block.type === "tool_use")
    .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: readPage(call.input as { page: number }) }));
}
