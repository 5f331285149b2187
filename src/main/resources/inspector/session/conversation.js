// A conversation's first session, its branches and its sub-agents, together.
import { h, muted, update } from '../dom.js';
import { count, money, total } from '../figures.js';
import { conversationOf } from '../ids.js';
import { sessionTable } from '../table.js';

const LONGEST_ID = 256;

async function membersOf({ service, session, caller }) {
  const id = conversationOf(session, caller);
  const following = (mark) => service.extend([], '/sessions', 'session_id', { prefix: id + mark, limit: 1000 });
  const roomy = [...id].length < LONGEST_ID;
  const [first, branches, subAgents] = await Promise.all([
    service.get('/sessions', { prefix: id, limit: 1 }),
    roomy ? following('~') : [],
    roomy && id.includes('client/') ? following('/') : [],
  ]);
  const relatives = [...branches, ...subAgents].filter((each) => conversationOf(each, caller) === id);
  return [...first.data.filter((each) => each.session_id === id), ...relatives];
}

function together(members, caller) {
  if (members.length < 2) {
    return muted(
      'This session has no branches or sub-agents. Through the proxy, an edit, a retry or a side question starts a branch.',
    );
  }
  const accounts = members.map((each) => each.account).filter(Boolean);
  const sum = total(accounts);
  const costs = accounts.some((account) => account.observed)
    ? `With compaction they would cost ${money(sum.cost)}, and save ${money(sum.saved)}.`
    : `Together they have spent ${money(sum.cost)}, and saved ${money(sum.saved)}.`;
  return [
    muted(
      `${count(members.length, 'session')} in one conversation. A branch shares the items before it; a sub-agent has its own. `,
      accounts.length > 0 && costs,
    ),
    h('div', { class: 'card flush' }, sessionTable(members, caller)),
  ];
}

export function conversationTab(scope) {
  const element = h('div', {}, muted('Loading…'));
  async function refresh() {
    const members = await membersOf(scope);
    update(element, members, () => together(members, scope.caller));
  }
  return { element, refresh, readsOtherSessions: true };
}
