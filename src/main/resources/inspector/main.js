// Shows the view that the fragment names, or asks for a token when the service wants one.
import { Api, token } from './api.js';
import { fill, h, link } from './dom.js';
import { listView } from './list.js';
import { sessionView } from './session/view.js';
import { spendingView } from './spending.js';

const main = document.querySelector('main');
const forget = document.getElementById('forget');
let current = {};
/** The list as it was last seen, with its filter and its page. */
let list = '#';

function leave() {
  current.life?.abort();
  current = { life: new AbortController() };
  forget.hidden = !token.get();
  return new Api(current.life.signal);
}

function viewAt(place) {
  if (place.session)
    return {
      name: place.session,
      key: `session ${place.session}`,
      open: (api) => sessionView(api, place.session, list),
    };
  if (place.view === 'spending') return { name: 'Spending', key: 'spending', open: spendingView };
  return { name: 'Sessions', key: 'list', open: listView };
}

function route() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { name, key, open } = viewAt(place);
  if (key === 'list') list = link(place);
  if (key !== current.key) {
    const view = open(leave());
    Object.assign(current, { key, view });
    document.title = `${name} · Context Compactor`;
    fill(main, view.element).focus();
    scrollTo(0, 0);
  }
  current.view.show(place);
}

function askForToken() {
  const refused = Boolean(token.get());
  token.forget();
  leave();
  const input = h('input', { type: 'password', id: 'token', required: true, pattern: '[ -~]+', autocomplete: 'off' });
  const submit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    route();
  };
  fill(
    main,
    h(
      'form',
      { class: 'card sign-in', onsubmit: submit },
      h('h1', {}, 'This service needs a token'),
      h('p', { class: 'muted' }, 'You will see the sessions that it reaches. It stays in this tab until you close it.'),
      refused && h('p', { class: 'alert', role: 'alert' }, 'The service does not know that token.'),
      h('label', {}, 'Token', input),
      h('button', { class: 'primary' }, 'Continue'),
    ),
  );
  input.focus();
}

forget.addEventListener('click', () => {
  token.forget();
  leave();
  route();
});
addEventListener('unauthorized', askForToken);
addEventListener('overdue', (event) => {
  document.getElementById('overdue').hidden = !event.detail;
});
addEventListener('hashchange', route);
addEventListener('keydown', (event) => {
  const search = main.querySelector('input[type=search]');
  if (event.key === '/' && search && !event.target.closest('input, textarea, select')) {
    event.preventDefault();
    search.focus();
  }
});
route();
