// Runs three turns of an agent whose session compacts after the second, and prints the session and the last answer.
import { Agent, OpenAIResponsesCompactionSession, run, setDefaultOpenAIClient, setTracingDisabled } from "@openai/agents";
import OpenAI from "openai";

setTracingDisabled(true);
const client = new OpenAI({ baseURL: process.argv[2], apiKey: "unused", maxRetries: 0 });
setDefaultOpenAIClient(client);

let turns = 0;
const session = new OpenAIResponsesCompactionSession({
  client,
  model: "gpt-5",
  compactionMode: "input",
  shouldTriggerCompaction: () => ++turns === 2,
});
const agent = new Agent({ name: "Assistant", model: "gpt-5" });

await run(agent, "First question", { session });
await run(agent, "Second question", { session });
const last = await run(agent, "Third question", { session });
console.log(JSON.stringify({ items: await session.getItems(), answer: last.finalOutput }));
