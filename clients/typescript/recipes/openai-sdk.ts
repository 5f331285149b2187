// OpenAI's SDK, on Responses.

import { Compactor } from "context-compactor";
import OpenAI from "openai";
import { INSTRUCTIONS, MODEL, PARAMETERS, readPage, SESSION_ID, TASK } from "./task.ts";

const compactor = new Compactor();
const fetch = compactor.fetch({ session: SESSION_ID });
const client = new OpenAI({ fetch });

const input: OpenAI.Responses.ResponseInput = [{ role: "user", content: TASK }];
for (;;) {
  const response = await client.responses
    .stream({
      model: MODEL,
      instructions: INSTRUCTIONS,
      tools: [{ type: "function", name: "read_page", parameters: PARAMETERS, strict: false }],
      input,
    })
    .finalResponse();
  const calls = response.output.filter((item) => item.type === "function_call");
  if (!calls.length) {
    console.log(response.output_text);
    break;
  }
  for (const { type, call_id, name, arguments: args } of calls) {
    input.push({ type, call_id, name, arguments: args });
    input.push({ type: "function_call_output", call_id, output: readPage(JSON.parse(args)) });
  }
}
