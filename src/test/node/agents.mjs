// Runs the recipe of docs/openai.md, word for word, with a tool whose outputs are long, and prints the last answer.
import { tool } from "@openai/agents";
import { z } from "zod";

const tools = [
  tool({
    name: "read_page",
    description: "Reads a page.",
    parameters: z.object({ page: z.number() }),
    execute: ({ page }) => `[page ${page}]` + " the work goes well".repeat(2500),
  }),
];

import { Agent, run, setDefaultOpenAIClient } from "@openai/agents";
import OpenAI from "openai";

setDefaultOpenAIClient(new OpenAI({ baseURL: "http://127.0.0.1:8080/v1", apiKey: process.env.COMPACTOR_TOKEN }));
const modelSettings = { contextManagement: [{ type: "compaction", compactThreshold: 150000 }] };
const agent = new Agent({ name: "Assistant", model: "gpt-5.5", tools, modelSettings });
const result = await run(agent, "Fix the parser.", { maxTurns: 100 });

console.log(result.finalOutput);
