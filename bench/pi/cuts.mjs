// Asks pi's own compaction where it would cut a history. Its model writes nothing, so a summary holds what pi's code adds.
// Reads {"window", "pieces": [{"tokens", "stays", "callFollows", "messages"}]}, and prints [{"at", "first", "summary"}].
import { readFileSync } from "node:fs";

const core = "./node_modules/@earendil-works/pi-coding-agent/dist/core";
const pi = await import(`${core}/compaction/compaction.js`);

const { window, pieces } = JSON.parse(readFileSync(0, "utf8"));
const settings = pi.DEFAULT_COMPACTION_SETTINGS;
const model = { id: "stand-in", provider: "stand-in", contextWindow: window, maxTokens: 16384 };
const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost };
const answer = { role: "assistant", content: [{ type: "text", text: "A summary." }], stopReason: "stop", usage };
const standIn = () => ({ result: async () => answer });

const entries = [];
const cuts = [];
const timestamp = new Date(0).toISOString();
const append = (entry) => entries.push({ ...entry, timestamp, id: `${entries.length}`, parentId: entries.at(-1)?.id ?? null });

for (const [index, piece] of pieces.entries()) {
  piece.messages.forEach((message) => append({ type: "message", piece: index, message: { ...message, usage, stopReason: "stop" } }));
  const { first = 0, summary = "" } = cuts.at(-1) ?? {};
  const shown = pieces.slice(0, index + 1).filter((other, at) => other.stays || at >= first);
  const tokens = shown.reduce((sum, other) => sum + other.tokens, summary.length / 4);
  const plan = piece.callFollows && pi.shouldCompact(tokens, window, settings) && pi.prepareCompaction(entries, settings);
  if (plan) {
    const result = await pi.compact(plan, model, undefined, undefined, undefined, undefined, undefined, standIn);
    append({ type: "compaction", piece: index + 1, ...result });
    cuts.push({ at: index + 1, first: entries[Number(result.firstKeptEntryId)].piece, summary: result.summary });
  }
}
console.log(JSON.stringify(cuts));
