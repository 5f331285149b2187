// One session, kept up to date. A tab is built anew for each address, so it never shows another's content.
import { button, fill, h, link, missing, muted, update } from '../dom.js';
import { badge, count, saving, status, time } from '../figures.js';
import { relation, visible } from '../ids.js';
import { poll } from '../poll.js';
import { compact, remove } from './actions.js';
import { breakdown } from './breakdown.js';
import { carriedTab } from './carried.js';
import { chart } from './chart.js';
import { checkpointsTab } from './checkpoints.js';
import { conversationTab } from './conversation.js';
import { costTab } from './cost.js';
import { historyTab } from './history.js';
import { pages } from './pages.js';
import { Timeline } from './timeline.js';

function contextTab(scope, place) {
  const context = pages(scope, place, { of: 'context' });
  const verb = scope.session.account?.observed
    ? 'would get if the proxy did not only observe'
    : 'gets on its next call';
  return {
    element: h('div', {}, muted(`What the model ${verb}, in order.`), context.element),
    refresh: context.refresh,
  };
}

const unknownTab = (_, place) => ({ element: missing(`There is no tab "${place.tab}".`), refresh() {} });

function tabFor({ seq, generation }) {
  if (generation) return 'checkpoints';
  return seq ? 'history' : 'context';
}

const TABS = new Map([
  ['context', { name: 'Context', open: contextTab }],
  ['checkpoints', { name: 'Checkpoints', open: checkpointsTab }],
  ['history', { name: 'History', open: historyTab }],
  ['carried', { name: 'Carried', open: carriedTab }],
  ['cost', { name: 'Cost', open: costTab }],
  ['conversation', { name: 'Conversation', open: conversationTab }],
]);

const OBSERVED =
  'The proxy only observes this session: the model gets the whole history. All here is what compaction would have done.';

/** For each code of a problem, what it means for the agent. */
const PROBLEMS = {
  summarizer_failed: 'The summarizer is failing. The context still fits, through a digest if need be.',
  summary_pending: 'A summary is still to come. The context fits.',
  context_required_too_large:
    'The context does not fit the model. Unpin items, shorten the instructions or raise the window.',
  context_limit_exceeded: 'The context is over a limit.',
  planning_failed: 'The items are stored, but the service failed to plan their compaction.',
};

function factsOf({ session, caller }) {
  const { account } = session;
  const details = [
    session.model,
    `${session.format} format`,
    count(session.last_seq, 'item'),
    count(session.generation, 'checkpoint'),
    session.leads_to && `shows its branch ${session.leads_to}`,
    saving(account) && `input ${account.observed ? 'would cost' : 'cost'} ${saving(account)}, net`,
    `updated ${time(session.updated_at)}`,
  ];
  const marks = [
    relation(session, caller),
    account?.observed && 'only observed',
    caller.scope !== 'write' && 'read only',
  ];
  return [status(session), marks.filter(Boolean).map((mark) => badge(mark)), details.filter(Boolean).join(' · ')];
}

export function sessionView(service, id, listLink) {
  const api = service.session(id);
  const scope = { id, service, api, timeline: new Timeline() };
  const facts = h('p', { class: 'facts muted' }, 'Loading…');
  const problem = h('p', { class: 'alert problem', role: 'status' });
  const observed = h('p', { class: 'alert note' });
  const sizes = chart(api.signal);
  const makeUp = h('section', { class: 'card' });
  const links = [...TABS].map(([tab, { name }]) => h('a', { href: link({ session: id, tab }), 'data-tab': tab }, name));
  const nav = h('nav', { class: 'tabs', 'aria-label': 'Views' }, links);
  const panel = h('div', { class: 'panel' });
  const content = h(
    'div',
    { hidden: true },
    problem,
    observed,
    h('div', { class: 'overview' }, sizes.element, makeUp),
    nav,
    panel,
  );
  const actions = h(
    'div',
    { class: 'actions', hidden: true },
    button('Compact now', () => compact(scope)),
    button('Delete', () => remove(scope, listLink), { class: 'danger' }),
  );
  let place;
  let tab;
  let drawn;

  function openTab() {
    const focused = panel.contains(document.activeElement) && document.activeElement.id;
    tab = (TABS.get(place.tab)?.open ?? unknownTab)(scope, place);
    fill(panel, tab.element);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    for (const each of links) each.ariaCurrent = each.dataset.tab === place.tab ? 'page' : null;
    if (place.generation || place.seq) nav.scrollIntoView({ block: 'start' });
  }

  async function read() {
    if (/^\.\.?$/.test(id))
      throw new Error('A browser cannot address a session whose id is . or .. Use `compactor context`.');
    try {
      return await api.get('');
    } catch (error) {
      if (error.status === 404 || error.status === 403) {
        content.hidden = actions.hidden = facts.hidden = true;
        drawn = null;
      }
      throw error;
    }
  }

  async function drawOverview(session) {
    if (scope.timeline.incarnation !== session.incarnation) {
      scope.timeline = new Timeline(session.incarnation);
      tab = null;
    }
    const [parts, caller] = await Promise.all([
      api.get('/breakdown'),
      service.caller(),
      scope.timeline.catchUp(api, session),
    ]);
    Object.assign(scope, { session, caller });
    fill(facts, factsOf(scope));
    update(
      problem,
      session.problem,
      () =>
        session.problem && [
          h('b', {}, PROBLEMS[session.problem.code]),
          ` ${session.problem.code}: ${session.problem.message}`,
        ],
    );
    content.hidden = facts.hidden = false;
    observed.textContent = session.account?.observed ? OBSERVED : '';
    actions.hidden = caller.scope !== 'write';
    sizes.update(session, scope.timeline.curve(session));
    fill(makeUp, breakdown(parts, session.limit));
  }

  const { alert, wake } = poll(api.signal, async () => {
    const session = await read();
    const state = JSON.stringify(session);
    if (state !== drawn) await drawOverview(session);
    drawn = state;
    if (!tab) openTab();
    const current = tab;
    if (current.drawn !== state || current.readsOtherSessions) await current.refresh();
    current.drawn = state;
  });

  return {
    element: h(
      'div',
      {},
      h('a', { class: 'back', href: listLink }, '← Sessions'),
      h('div', { class: 'title' }, h('div', {}, h('h1', {}, visible(id)), facts), actions),
      alert,
      content,
    ),
    show(next) {
      place = { tab: tabFor(next), ...next };
      if (tab) openTab();
      wake();
    },
  };
}
