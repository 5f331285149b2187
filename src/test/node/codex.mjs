// Gives Codex one task, and prints its answer. Codex runs in a network namespace that has only loopback. This program
// runs on both sides of it, and relays the service's one port through a Unix socket.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { pipeline } from "node:stream";

const [, self, baseUrl, side] = process.argv;
const service = { host: "127.0.0.1", port: Number(new URL(baseUrl).port) };
const socket = { path: "service.sock" };

async function relay(from, to) {
  await once(createServer((near) => pipeline(near, connect(to), near, () => {})).listen(from), "listening");
}

async function become(program, args, env = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "inherit", "inherit"], env: { ...process.env, ...env } });
  const [code] = await once(child, "exit");
  process.exit(code ?? 1);
}

if (side !== "inside") {
  await relay(socket, service);
  await become("unshare", ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, self, baseUrl, "inside"]);
}

if (Object.keys(networkInterfaces()).join() !== "lo") {
  throw new Error("the namespace has more than loopback");
}
await relay(service, socket);
mkdirSync("codex-home");
mkdirSync("project");
writeFileSync(
  "codex-home/config.toml",
  `model = "any"
model_provider = "compactor"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.compactor]
name = "Context Compactor"
base_url = "${baseUrl}"
env_key = "COMPACTOR_TOKEN"
wire_api = "responses"
capabilities.remote_compaction = "v2"
`,
);
await become(resolve("node_modules/.bin/codex"), ["exec", "--skip-git-repo-check", "--cd", "project", "Tidy the garden"], {
  CODEX_HOME: resolve("codex-home"),
  COMPACTOR_TOKEN: "unused",
});
