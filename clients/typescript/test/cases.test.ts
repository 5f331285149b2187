// Runs the cases that all libraries share.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import * as library from "context-compactor";

// biome-ignore lint/suspicious/noExplicitAny: The cases are data.
type Data = Record<string, any>;

const KINDS: [typeof library.CompactorError, string][] = [
  [library.BadRequestError, "bad_request"],
  [library.AuthError, "auth"],
  [library.NotFoundError, "not_found"],
  [library.ConflictError, "conflict"],
  [library.UnavailableError, "unavailable"],
  [library.CompactorError, "other"],
];
const CALLS: Record<string, (session: library.Session, args: Data) => Promise<unknown>> = {
  append: (session, { items, ...fields }) => session.append(items, fields),
  context: (session, options) => session.context(options),
  rewind: (session, { to, ...fields }) => session.rewind(to, fields),
  pin: (session, { seqs }) => session.pin(seqs),
  unpin: (session, { seqs }) => session.unpin(seqs),
  compact: (session, options) => session.compact(options),
  delete: (session) => session.delete(),
  fork: (session, { to, ...fields }) => session.fork(to, fields),
  search: (session, { q, ...options }) => session.search(q, options),
  items: (session, options) => session.items(options),
  recall_tools: (session, { format }) => session.recallTools(format),
  recall: (session, call) => session.recall(call.name, call.arguments),
};

const script = fileURLToPath(new URL("../../cases/server.py", import.meta.url));
const server = spawn("python3", [script], { stdio: ["pipe", "pipe", "inherit"] });
after(() => server.stdin.end());
const [url] = await once(createInterface(server.stdout), "line");

async function ask(target: string, body?: unknown): Promise<Data> {
  return (await fetch(target, body === undefined ? {} : { method: "POST", body: JSON.stringify(body) })).json();
}

async function send(wrapped: typeof fetch, { request, cancel }: Data, asRequest: boolean): Promise<Data> {
  const init = { method: request.method, headers: request.headers, body: request.text };
  const response = await (asRequest ? wrapped(new Request(request.url, init)) : wrapped(request.url, init));
  const head = { status: response.status, headers: Object.fromEntries(response.headers) };
  if (!cancel) {
    return response.text().then(
      (text) => ({ ...head, text }),
      () => ({ ...head, text: "", broken: true }),
    );
  }
  const reader = response.body?.getReader();
  const first = await reader?.read();
  await reader?.cancel();
  return { ...head, text: new TextDecoder().decode(first?.value, { stream: true }) };
}

async function call(session: () => library.Session, step: Data): Promise<Data> {
  const method = CALLS[step.call];
  assert.ok(method, step.call);
  try {
    return { result: (await method(session(), step.args)) ?? null };
  } catch (error) {
    assert.ok(error instanceof library.CompactorError, String(error));
    const kind = KINDS.find(([type]) => error instanceof type)?.[1];
    return { error: { kind, status: error.status ?? null, code: error.code } };
  }
}

const names = Object.values(await ask(`${url}/cases`));
assert.ok(names.length);
for (const name of names) {
  test(name, async () => {
    const { options, ...run } = await ask(`${url}/runs`, { name });
    const compactor = new library.Compactor({
      url: run.url,
      token: options.token,
      timeoutMs: options.timeout && options.timeout * 1000,
      retryForMs: options.retry_for * 1000,
      memoryBytes: options.memory_bytes,
      logger: { warn() {} },
    });
    const { policy, metadata } = options;
    const wrapped = compactor.fetch({ session: options.session ?? undefined, policy, metadata });
    let session: library.Session | undefined;
    const theSession = () => {
      session ??= compactor.session(options.session);
      return session;
    };
    for (const [index, step] of run.steps.entries()) {
      // Steps take turns at the two ways of calling `fetch`.
      const outcome = await (step.call ? call(theSession, step) : send(wrapped, step, index % 2 === 1));
      assert.deepEqual((await ask(run.outcomes, outcome)).faults, []);
    }
  });
}
