// What a service with no sessions shows.
import { token } from './api.js';
import { h, muted } from './dom.js';

const EVENT = '{"items": [{"role": "user", "content": "Why does the build fail?"}]}';

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const command = (text) => h('pre', { class: 'text code', tabindex: 0 }, text);

export function welcome(caller) {
  const url = new URL(`v1/sessions/${encodeURIComponent(`${caller.prefix}hello`)}/events`, location.href);
  const header = token.get() ? ' -H "Authorization: Bearer $TOKEN"' : '';
  const needs = caller.scope === 'write' ? 'your token' : 'a token that may write, which yours may not';
  return h(
    'section',
    { class: 'card welcome' },
    h('h2', {}, 'No sessions yet'),
    h(
      'p',
      {},
      "Context Compactor keeps an agent's conversation inside its model's context window: it replaces old turns with a summary, and keeps the originals. Each conversation is a session, and this page shows what was kept, what was replaced, and why.",
    ),
    h('p', {}, `Post a first turn, and its session appears here${header ? `. Set TOKEN to ${needs}` : ''}:`),
    command(`curl ${quoted(url.href)}${header} \\\n  -d ${quoted(EVENT)}`),
    muted(
      "To watch a whole session being compacted, run this in the product's folder. It opens an inspector of its own:",
    ),
    command('./compactor replay examples/coding-session.jsonl --open'),
  );
}
