// Plays pi logs through pi's own compaction, with a stand-in for the model.
// Usage: node play.mjs WINDOW LATENCY_MS SUMMARY_FILE LOG...
// Prints {"compactions", "waited_ms", "prompts"}, summed over the logs.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const core = "./node_modules/@earendil-works/pi-coding-agent/dist/core";
const pi = await import(`${core}/compaction/compaction.js`);
const { buildSessionContext, parseSessionEntries } = await import(`${core}/session-manager.js`);

const [window, latency, summaryFile, ...logs] = process.argv.slice(2);
const summary = readFileSync(summaryFile, "utf8");
const settings = pi.DEFAULT_COMPACTION_SETTINGS;
const model = { id: "stand-in", provider: "stand-in", contextWindow: Number(window), maxTokens: 16384 };
const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost };
const total = { compactions: 0, waited_ms: 0, prompts: [] };

const textOf = ({ content }) => (typeof content === "string" ? content : content.map((part) => part.text).join(""));

function standIn(_model, context) {
  total.prompts.push(context.messages.map(textOf).join("\n"));
  const answer = { role: "assistant", content: [{ type: "text", text: summary }], stopReason: "stop", usage };
  return { result: () => setTimeout(Number(latency), answer) };
}

async function play(log) {
  const entries = [];
  const append = (entry) => entries.push({ ...entry, id: `e${entries.length}`, parentId: entries.at(-1)?.id ?? null });

  async function compactIfDue(timestamp) {
    const { tokens } = pi.estimateContextTokens(buildSessionContext(entries).messages);
    if (!pi.shouldCompact(tokens, model.contextWindow, settings)) return;
    const start = performance.now();
    const plan = pi.prepareCompaction(entries, settings);
    if (!plan) return;
    const result = await pi.compact(plan, model, undefined, undefined, undefined, undefined, undefined, standIn);
    append({ type: "compaction", timestamp, ...result });
    total.compactions++;
    total.waited_ms += performance.now() - start;
  }

  for (const entry of parseSessionEntries(readFileSync(log, "utf8"))) {
    if (entry.type !== "message") continue;
    if (entry.message.role === "assistant") {
      await compactIfDue(entry.timestamp);
      // The recorded usage measured a history that was compacted at other points.
      entry.message.usage = usage;
    }
    append(entry);
  }
}

await Promise.all(logs.map(play));
console.log(JSON.stringify(total));
