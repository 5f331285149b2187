// Keeps a conversation in the service. It needs only a running `compactor dev`.

import { Compactor, NotFoundError } from "context-compactor";

const SESSION_ID = `example-${crypto.randomUUID()}`;

const compactor = new Compactor();
const session = compactor.session(SESSION_ID);
await session.append([{ role: "user", content: "The key is under the mat." }]);

const policy = { context_window: 2000, summarizer: "local" };
await session.append([{ role: "assistant", content: "Noted." }], { policy });
await session.pin([2]);
for (let day = 1; day <= 6; day++) {
  const question = { role: "user", content: `How was day ${day}?` };
  await session.append([question, { role: "assistant", content: "All is well. ".repeat(100) }]);
}
const context = await session.context({ wait: true });
console.log(`${context.last_seq} items take ${context.tokens} of ${context.limit} tokens`);

console.log("The model may call", ...(await session.recallTools("anthropic")).map((tool) => tool.name));
console.log(await session.recall("search_history", '{"q": "day 1"}'));

await session.fork(`${SESSION_ID}/fork`, { at: 4 });
const fork = compactor.session(`${SESSION_ID}/fork`);
const rewound = await session.rewind(2);
const [originals, found] = await Promise.all([fork.items(), fork.search("mat")]);
console.log(
  `The fork has ${originals.data.length} items, the key is in ${found.data[0]?.seq}, and ${rewound.items.length} are left`,
);

await Promise.all([session.delete(), fork.delete()]);
try {
  await session.context();
} catch (error) {
  if (!(error instanceof NotFoundError)) throw error;
  console.log(error.code);
}
