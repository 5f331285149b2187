// What the shared cases cannot script: calls that overlap, signals, and JavaScript's own objects.

import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { Compactor } from "context-compactor";

const url = "http://127.0.0.1:1";
const PROVIDER = "http://127.0.0.1:2/v1/messages";
const logger = { warn() {} };
const said = (content: string) => ({ role: "user" as const, content });
const echo: typeof fetch = async (_, init) => new Response(init?.body);
const refused: typeof fetch = () => Promise.reject(new TypeError("fetch failed"));
const post = (messages: object[], signal?: AbortSignal) => ({
  method: "POST",
  body: JSON.stringify({ messages }),
  signal,
});

/** Stands in for /v1/prepare, and keeps only a history's first and last items. */
function shortener() {
  const histories = new Map<string, { content: string }[]>();
  const service = {
    itemsReceived: 0,
    isDown: false,
    async fetch(input: string | URL | Request, init?: RequestInit) {
      if (service.isDown) return refused(input);
      const { since, items_from, request } = JSON.parse(String(init?.body));
      const history = [...(histories.get(since)?.slice(0, items_from) ?? []), ...request.messages];
      const [cursor, kept] = [history.at(-1).content, since ? 1 : 0];
      histories.set(cursor, history);
      service.itemsReceived += request.messages.length;
      const messages = [history[0], history.at(-1)].slice(kept);
      return Response.json({ cursor, items_from: kept, same: [], tokens: 10, limit: 1000, request: { messages } });
    },
  };
  return service;
}

test("conversations share one wrapper, also in an outage", async () => {
  const service = shortener();
  const wrapped = new Compactor({ url, fetch: service.fetch, retryForMs: 0, logger }).fetch({ fetch: echo });
  const sent = async (history: object[]) => (await (await wrapped(PROVIDER, post(history))).json()).messages;
  const talks = Array.from({ length: 16 }, (_, name) =>
    Array.from({ length: 21 }, (_, turn) => said(`${name}.${turn}`)),
  );
  await Promise.all(
    talks.map(async (history) => {
      for (let turn = 1; turn < 20; turn++) {
        assert.deepEqual(await sent(history.slice(0, turn + 1)), [history[0], history[turn]]);
      }
    }),
  );
  assert.equal(service.itemsReceived, 16 * 20);
  service.isDown = true;
  assert.deepEqual(
    await Promise.all(talks.map(sent)),
    talks.map((history) => [history[0], ...history.slice(19)]),
  );
});

test("a signal ends the wait for the service, with its own reason", async () => {
  const calls = [
    (compactor: Compactor, signal: AbortSignal) =>
      compactor.fetch({ fetch: echo })(PROVIDER, post([said("a")], signal)),
    (compactor: Compactor, signal: AbortSignal) => compactor.session("s").append([said("a")], { signal }),
  ];
  for (const call of calls) {
    const stop = new AbortController();
    const warn = () => setImmediate(() => stop.abort(new Error("enough")));
    const compactor = new Compactor({ url, fetch: refused, retryForMs: 5_000, logger: { warn } });
    await assert.rejects(call(compactor, stop.signal), { message: "enough" });
  }
});

test("a body may be a stream", async () => {
  const wrapped = new Compactor({ url, fetch: shortener().fetch }).fetch({ fetch: echo });
  const body = new Response(post([said("a"), said("b"), said("c")]).body).body;
  assert.deepEqual(await (await wrapped(PROVIDER, { method: "POST", body })).json(), {
    messages: [said("a"), said("c")],
  });
});

test("an SDK raises the service's refusal with its message, and does not try again", async () => {
  let tries = 0;
  const service = async () => {
    tries++;
    return Response.json({ error: { code: "unavailable", message: "it is starting" } }, { status: 503 });
  };
  const fetch = new Compactor({ url, fetch: service, retryForMs: 0 }).fetch({ fetch: echo });
  const client = new Anthropic({ fetch, apiKey: "key", baseURL: "http://127.0.0.1:2" });
  await assert.rejects(client.messages.create({ model: "m", max_tokens: 1, messages: [said("a")] }), {
    status: 503,
    message: /Context Compactor: it is starting \(unavailable\)/,
  });
  assert.equal(tries, 1);
});

test("a changed context changes no later one", async () => {
  const service: typeof fetch = async (input, init) => {
    const kept = String(input).includes("since=") ? 1 : 0;
    return Response.json({
      cursor: "c",
      items_from: kept,
      items: JSON.parse(String(init?.body)).items,
      seqs: [kept + 1],
    });
  };
  const session = new Compactor({ url, fetch: service }).session("s");
  const first = await session.append([said("a")]);
  Object.assign(first.items[0] ?? {}, { cache_control: { type: "ephemeral" } });
  first.seqs.pop();
  const { items, seqs } = await session.append([said("b")]);
  assert.deepEqual({ items, seqs }, { items: [said("a"), said("b")], seqs: [1, 2] });
});

test("wrong settings are named, and the token is not", () => {
  assert.throws(() => new Compactor({ url: "localhost:8080" }), /must start with http/);
  assert.throws(() => new Compactor({ url, token: "se\ncret" }), {
    message: "the service's token must be printable ASCII",
  });
});
