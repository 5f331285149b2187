// The chart of a context's size, with the policy's levels and a mark for each checkpoint.
import { fill, h, link, svg } from '../dom.js';
import { count, number, short } from '../figures.js';
import { isEmergencyCut, label } from './explain.js';

const HEIGHT = 230;
const MARGIN = { top: 10, right: 12, bottom: 24, left: 42 };

/** Round values from 0 to `most`, about `wanted` of them. */
function ticks(most, wanted) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / wanted)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= wanted);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
}

/** Of the points in each pixel column, only the first, the highest, the lowest and the last can be seen. */
function thinned(points, x) {
  return [...Map.groupBy(points, (point) => Math.round(x(point.seq))).values()].flatMap((column) => {
    const high = column.reduce((a, b) => (b.tokens > a.tokens ? b : a));
    const low = column.reduce((a, b) => (b.tokens < a.tokens ? b : a));
    return column.filter((point, i) => i === 0 || i === column.length - 1 || point === high || point === low);
  });
}

function drawing(width, session, points, readout) {
  const levels = { trigger: session.trigger_tokens, emergency: session.emergency_tokens, limit: session.limit };
  const peak = points.reduce((most, point) => Math.max(most, point.tokens), 0);
  // One burst of many windows must not flatten all the rest, so the curve may leave the top.
  const top = Math.max(session.limit, session.tokens, Math.min(peak, 1.5 * session.limit)) * 1.04;
  const last = Math.max(1, session.last_seq);
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (seq) => left + ((right - left) * seq) / last;
  const y = (tokens) => floor - ((floor - MARGIN.top) * tokens) / top;
  const across = (tokens, kind) => svg('line', { class: kind, x1: left, x2: right, y1: y(tokens), y2: y(tokens) });
  const path = thinned(points, x)
    .map((point) => `${x(point.seq).toFixed(1)},${y(point.tokens).toFixed(1)}`)
    .join(' ');
  const marks = points.filter((point) => point.checkpoint);
  const radius = Math.max(2, Math.min(5, (right - left) / marks.length / 3));

  // The Checkpoints tab is the keyboard's way to these, since there may be hundreds.
  const mark = ({ seq, tokens, checkpoint, previous }) =>
    svg(
      'a',
      {
        href: link({ session: session.session_id, tab: 'checkpoints', generation: checkpoint.generation }),
        tabindex: -1,
      },
      svg(
        'title',
        {},
        `Checkpoint ${label(checkpoint, previous)}, ${number(checkpoint.tokens_before)} → ${number(checkpoint.tokens_after)} tokens`,
      ),
      svg('circle', {
        class: `mark ${isEmergencyCut(checkpoint) ? 'urgent' : ''}`,
        cx: x(seq),
        cy: y(tokens),
        r: radius,
      }),
    );

  const cursor = svg('line', { class: 'cursor', y1: MARGIN.top, y2: floor, visibility: 'hidden' });
  const point = (event) => {
    const seq = Math.round(
      ((event.clientX - event.currentTarget.getBoundingClientRect().left - left) / (right - left)) * last,
    );
    const found = points.find((each) => each.seq >= seq) ?? points.at(-1);
    for (const end of ['x1', 'x2']) cursor.setAttribute(end, x(found.seq));
    cursor.setAttribute('visibility', 'visible');
    readout.textContent = `About ${number(Math.round(found.tokens))} tokens after item ${number(found.seq)}`;
  };
  const leave = () => {
    cursor.setAttribute('visibility', 'hidden');
    readout.textContent = '';
  };

  const description =
    `Context size over ${count(session.last_seq, 'item')}, with ${count(marks.length, 'checkpoint')}. ` +
    `The peak is ${number(Math.round(peak))} tokens.`;
  return [
    svg(
      'svg',
      { width, height: HEIGHT, role: 'img', 'aria-label': description, onpointermove: point, onpointerleave: leave },
      ticks(top, 5).map((tokens) => [
        across(tokens, 'grid'),
        svg('text', { x: left - 6, y: y(tokens) + 4, 'text-anchor': 'end' }, short(tokens)),
      ]),
      ticks(last, Math.max(3, width / 110)).map((seq) =>
        svg('text', { x: x(seq), y: floor + 17, 'text-anchor': 'middle' }, short(seq)),
      ),
      svg('polygon', { class: 'area', points: `${left},${floor} ${path} ${x(points.at(-1).seq)},${floor}` }),
      Object.entries(levels).map(([name, tokens]) => across(tokens, `level ${name}`)),
      svg('polyline', { class: `curve ${radius < 4 ? 'dense' : ''}`, points: path }),
      cursor,
      svg('g', {}, marks.map(mark)),
    ),
    h(
      'ul',
      { class: 'legend' },
      Object.entries(levels).map(([name, tokens]) =>
        h('li', {}, h('i', { class: `rule ${name}` }), `${name} ${number(tokens)}`),
      ),
      h('li', {}, h('i', { class: 'dot' }), 'checkpoint'),
      marks.some((each) => isEmergencyCut(each.checkpoint)) &&
        h('li', {}, h('i', { class: 'dot urgent' }), 'emergency cut'),
    ),
  ];
}

export function chart(signal) {
  const plot = h('div', { class: 'plot' });
  const readout = h('span', { class: 'muted readout' });
  let data;
  let width = 0;
  const draw = () => data && width > 0 && fill(plot, drawing(width, ...data, readout));
  const observer = new ResizeObserver(() => {
    if (plot.clientWidth === width) return;
    width = plot.clientWidth;
    requestAnimationFrame(draw);
  });
  observer.observe(plot);
  signal.addEventListener('abort', () => observer.disconnect());
  return {
    element: h(
      'section',
      { class: 'card' },
      h('div', { class: 'heading' }, h('h2', {}, 'Context size, item by item'), readout),
      plot,
    ),
    update(session, points) {
      data = [session, points];
      draw();
    },
  };
}
