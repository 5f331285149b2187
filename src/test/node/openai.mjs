// Streams a threshold compaction and a trigger, continues from the trigger's item, and prints both final responses.
import OpenAI from "openai";

const client = new OpenAI({ baseURL: process.argv[2], apiKey: "unused", maxRetries: 0 });
const history = Array.from({ length: 79 }, (_, n) => ({
  role: n % 2 ? "assistant" : "user",
  content: `Message ${n}.` + " the work goes well".repeat(30),
}));
const stream = (request) => client.responses.stream({ model: "any", ...request }).finalResponse();

const managed = await stream({ input: history, context_management: [{ type: "compaction", compact_threshold: 5000 }] });
const triggered = await stream({ input: [...history, { type: "compaction_trigger" }] });
await stream({ input: [...triggered.output, { role: "user", content: "Go on." }] });
console.log(JSON.stringify({ managed, triggered }));
