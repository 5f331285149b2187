// A table of sessions, in which a conversation's branches and sub-agents follow it.
import { h, link } from './dom.js';
import { badge, money, number, percent, status, time } from './figures.js';
import { conversationOf, relation, visible } from './ids.js';

const HEADINGS = ['Session', 'Context', 'Status'];
const FIGURES = ['Items', 'Checkpoints', 'Spent', 'Saved', 'Updated'];

/** Under `observe`, the whole history was paid for, and nothing was really saved. */
function costs(account) {
  if (!account) return ['', ''];
  if (account.observed) return [money(account.cost_without), `would be ${money(account.saved)}`];
  return [money(account.cost), money(account.saved)];
}

function row(session, caller, follows) {
  const full = percent(session.tokens, session.limit);
  const kin = relation(session, caller);
  const figures = [number(session.last_seq), number(session.generation), ...costs(session.account)];
  return h(
    'tr',
    {},
    h(
      'th',
      { scope: 'row', class: follows && 'follows' },
      h('a', { href: link({ session: session.session_id }) }, visible(session.session_id)),
      kin && badge(kin),
      session.leads_to && badge(`reads ${session.leads_to.slice(session.session_id.length)}`),
    ),
    h(
      'td',
      { class: 'fullness' },
      h(
        'div',
        { title: `${number(session.tokens)} of ${number(session.limit)} tokens` },
        h('span', { class: `gauge ${session.status}` }, h('span', { style: { width: full } })),
        h('b', {}, full),
        h('span', { class: 'muted' }, `of ${number(session.limit)}`),
      ),
    ),
    h('td', { class: 'state', title: session.problem?.message }, status(session)),
    figures.map((figure) => h('td', { class: 'figure' }, figure)),
    h('td', { class: 'figure muted' }, time(session.updated_at)),
  );
}

export function sessionTable(sessions, caller) {
  const conversations = Map.groupBy(sessions, (session) => conversationOf(session, caller));
  return h(
    'table',
    { class: 'sessions' },
    h(
      'thead',
      {},
      h(
        'tr',
        {},
        HEADINGS.map((text) => h('th', { scope: 'col' }, text)),
        FIGURES.map((text) => h('th', { scope: 'col', class: 'figure' }, text)),
      ),
    ),
    h(
      'tbody',
      {},
      [...conversations.values()].map((members) => members.map((session, i) => row(session, caller, i > 0))),
    ),
  );
}
