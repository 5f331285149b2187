// One session, kept up to date.
import { breakdown } from './breakdown.js';
import { chart } from './chart.js';
import { checkpointsTab } from './checkpoints.js';
import { ask, button, fill, h, link, notify, report } from './dom.js';
import { count, saving, status, time } from './figures.js';
import { historyTab } from './history.js';
import { pages } from './pages.js';
import { Timeline } from './timeline.js';

function contextTab(scope) {
  const context = pages(scope, { of: 'context' });
  return {
    element: h('div', {}, h('p', { class: 'muted' }, 'What the model gets on its next call, in order.'), context.element),
    refresh: context.refresh,
    show: () => context.refresh().catch(report),
  };
}

const TABS = new Map([
  ['context', { name: 'Context', open: contextTab }],
  ['checkpoints', { name: 'Checkpoints', open: checkpointsTab }],
  ['history', { name: 'History', open: historyTab }],
]);

async function compact(api, before) {
  const instructions = h('textarea', { rows: 3, maxlength: 8000 });
  const body = [
    h('p', {}, 'Older items give way to a summary, which may cost a model call. The originals stay in the history.'),
    h('label', {}, 'What the summary should attend to (optional)', instructions),
  ];
  if (!(await ask('Compact now?', body, 'Compact'))) return;
  const after = await api.post({ type: 'compact', instructions: instructions.value.trim() || null });
  notify(after.compacting || after.generation > before.generation ? 'Compaction has started.' : 'There is nothing to compact.');
}

async function remove(api, id) {
  const body = h('p', {}, h('b', {}, id), ' goes, with all its items and checkpoints. This cannot be undone.');
  if (!(await ask('Delete this session?', body, 'Delete', 'danger solid'))) return;
  await api.delete();
  notify('The session is deleted.');
  location.hash = '';
}

export function sessionView(sessions, id) {
  const scope = { id, api: sessions.session(id), timeline: new Timeline() };
  const { api } = scope;
  const facts = h('p', { class: 'facts muted' }, 'Loading…');
  const alert = h('p', { class: 'alert', role: 'alert' });
  const problem = h('p', { class: 'alert problem', role: 'status' });
  const sizes = chart(api.signal);
  const makeUp = h('section', { class: 'card' });
  const links = [...TABS].map(([tab, { name }]) => h('a', { href: link({ session: id, tab }), 'data-tab': tab }, name));
  const nav = h('nav', { class: 'tabs', 'aria-label': 'Views' }, links);
  const panel = h('div', { class: 'panel' });
  const content = h('div', { hidden: true }, problem, h('div', { class: 'overview' }, sizes.element, makeUp), nav, panel);
  const actions = h('div', { class: 'actions', hidden: true },
    button('Compact now', () => compact(api, session)),
    button('Delete', () => remove(api, id), { class: 'danger' }));
  let session;
  let drawn;
  let place;
  let tab;

  function openTab() {
    const key = TABS.has(place.tab) ? place.tab : 'context';
    if (tab?.key !== key) {
      tab = { key, ...TABS.get(key).open(scope) };
      fill(panel, tab.element);
    }
    links.forEach((each) => (each.ariaCurrent = each.dataset.tab === key ? 'page' : null));
    tab.show(place);
  }

  async function read() {
    if (/^\.\.?$/.test(id)) throw new Error('A browser cannot address a session whose id is . or .. Use `compactor context`.');
    try {
      return await api.get('');
    } catch (error) {
      if (error.status === 404 || error.status === 403) {
        content.hidden = actions.hidden = true;
        fill(facts);
      }
      throw error;
    }
  }

  async function refresh() {
    session = await read();
    const state = JSON.stringify(session);
    if (state === drawn) return;
    if (scope.timeline.incarnation !== session.incarnation) {
      scope.timeline = new Timeline(session.incarnation);
      tab = null;
    }
    const [parts] = await Promise.all([api.get('/breakdown'), scope.timeline.catchUp(api, session)]);
    const details = [session.model, `${session.format} format`, count(session.last_seq, 'item'),
      count(session.generation, 'checkpoint'), saving(session.account), `updated ${time(session.updated_at)}`];
    fill(facts, status(session), details.filter(Boolean).join(' · '));
    problem.textContent = session.problem ? `${session.problem.code}: ${session.problem.message}` : '';
    content.hidden = actions.hidden = false;
    sizes.update(session, scope.timeline.curve(session));
    fill(makeUp, breakdown(parts, session.limit));
    if (tab) await tab.refresh();
    else openTab();
    drawn = state;
  }

  api.poll(refresh, alert);
  return {
    element: h('div', {},
      h('a', { class: 'back', href: '#' }, '← Sessions'),
      h('div', { class: 'title' }, h('div', {}, h('h1', {}, id), facts), actions),
      alert,
      content),
    show(next) {
      place = next;
      if (!tab) return;
      openTab();
      if (next.generation) nav.scrollIntoView({ block: 'start' });
    },
  };
}
