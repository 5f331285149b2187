// Numbers, times and states, the same in every view.
import { h } from './dom.js';

const WHOLE = new Intl.NumberFormat('en');
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const number = (value) => WHOLE.format(value);
export const short = (value) => SHORT.format(value);
export const time = (instant) => TIME.format(new Date(instant));
export const percent = (part, whole) => `${Math.round((100 * part) / Math.max(1, whole))}%`;
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

export function saving(account) {
  if (!account?.saved || !account.cost_without) return null;
  const share = Math.round((100 * Math.abs(account.saved)) / account.cost_without);
  return `input ${account.observed ? 'would cost' : 'cost'} ${share}% ${account.saved > 0 ? 'less' : 'more'}, net`;
}

export const badge = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);

export const status = (session) => [
  badge(session.status.replace('_', ' '), session.status),
  session.compacting && badge('compacting', 'busy'),
];
