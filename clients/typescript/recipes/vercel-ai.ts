// Vercel's AI SDK, with OpenAI. Its other providers take `fetch` likewise.

import { createOpenAI } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { Compactor } from "context-compactor";
import { z } from "zod";
import { DESCRIPTION, INSTRUCTIONS, MODEL, readPage, SESSION_ID, TASK } from "./task.ts";

const compactor = new Compactor();
const fetch = compactor.fetch({ session: SESSION_ID });
const model = createOpenAI({ fetch })(MODEL);
// Otherwise the SDK sends references to items that OpenAI has stored, in place of the items.
const providerOptions = { openai: { store: false } };

const result = streamText({
  model,
  providerOptions,
  instructions: INSTRUCTIONS,
  prompt: TASK,
  tools: {
    read_page: tool({ description: DESCRIPTION, inputSchema: z.object({ page: z.int() }), execute: readPage }),
  },
  stopWhen: stepCountIs(50),
});
for await (const text of result.textStream) process.stdout.write(text);
