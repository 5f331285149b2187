// LangChain's agent, which runs on LangGraph, on Chat Completions.

import { ChatOpenAI } from "@langchain/openai";
import { Compactor } from "context-compactor";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { DESCRIPTION, INSTRUCTIONS, MODEL, readPage, SESSION_ID, TASK } from "./task.ts";

const compactor = new Compactor();
const fetch = compactor.fetch({ session: SESSION_ID });
const model = new ChatOpenAI({ model: MODEL, configuration: { fetch } });

const tools = [tool(readPage, { name: "read_page", description: DESCRIPTION, schema: z.object({ page: z.int() }) })];
const agent = createAgent({ model, tools, systemPrompt: INSTRUCTIONS });
const start = { messages: [{ role: "user", content: TASK }] };
for await (const [message] of await agent.stream(start, { streamMode: "messages", recursionLimit: 100 })) {
  if (message.type === "ai") process.stdout.write(message.text);
}
