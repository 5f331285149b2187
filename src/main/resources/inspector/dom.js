// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children. Arrays are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const drawn = new WeakMap();

/** Fills an element with what `draw` gives, unless it shows this `data` already. A link keeps the focus. */
export function update(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(element) === text) return;
  drawn.set(element, text);
  const focused = element.contains(document.activeElement) && document.activeElement.hash;
  fill(element, draw());
  [...element.querySelectorAll('a')].find((anchor) => anchor.hash === focused)?.focus({ preventScroll: true });
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** A button that ignores clicks while its action runs, and reports the action's failure. It keeps the focus. */
export function button(label, action, attributes = {}) {
  const element = h('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', async () => {
    if (element.ariaBusy === 'true') return;
    element.ariaBusy = 'true';
    try {
      await action(element);
    } catch (error) {
      report(error);
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

let noticeTimer;

export function notify(text) {
  const notice = document.getElementById('notice');
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 6000);
}

function report(error) {
  if (error.name !== 'AbortError') notify(error.message);
}

/** The address of a view. Everything is in the fragment, which never reaches the server. */
export const link = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value || value === 0))}`;

export function go(place) {
  location.hash = link(place);
}

/** The number that a parameter of the address holds: undefined if it is absent, and NaN if it is no whole number. */
export function numberIn(parameter) {
  if (parameter === undefined) return undefined;
  return /^\d{1,15}$/.test(parameter) ? Number(parameter) : Number.NaN;
}

export const muted = (...children) => h('p', { class: 'muted' }, ...children);

/** Says that the address names something that is not there. */
export const missing = (...children) => h('p', { class: 'alert missing', role: 'alert' }, ...children);

/** Asks in a modal dialog, and resolves to whether the user agreed. */
export function ask(title, body, verb, style = 'primary') {
  const dialog = h('dialog', { 'aria-labelledby': 'question' });
  const submit = (event) => {
    event.preventDefault();
    dialog.close('yes');
  };
  fill(
    dialog,
    h(
      'form',
      { onsubmit: submit },
      h('h2', { id: 'question' }, title),
      body,
      h(
        'div',
        { class: 'actions' },
        h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'),
        h('button', { class: style }, verb),
      ),
    ),
  );
  document.querySelector('main').append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    }),
  );
}
