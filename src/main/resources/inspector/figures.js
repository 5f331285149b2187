// Numbers, times and states, the same in every view.
import { h } from './dom.js';

const WHOLE = new Intl.NumberFormat('en');
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const SUM = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const SMALL_SUM = new Intl.NumberFormat('en', { minimumFractionDigits: 4, maximumFractionDigits: 4 });
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const number = (value) => WHOLE.format(value);
export const short = (value) => SHORT.format(value);
export const time = (instant) => TIME.format(new Date(instant));
export const percent = (part, whole) => `${Math.round((100 * part) / (whole || 1))}%`;
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** In the currency of the policy's prices. */
export const money = (value) => (Math.abs(value) < 1 ? SMALL_SUM : SUM).format(value);

/** An account's net saving as a share of the cost without compaction, or null if there is none to tell. */
export function saving(account) {
  if (!account?.saved || !account.cost_without) return null;
  return `${percent(Math.abs(account.saved), account.cost_without)} ${account.saved > 0 ? 'less' : 'more'}`;
}

/** The sum of accounts. */
export function total(accounts) {
  const sum = {};
  for (const [field, value] of accounts.flatMap(Object.entries)) {
    if (typeof value === 'number') sum[field] = (sum[field] ?? 0) + value;
  }
  return sum;
}

export const badge = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);

export const status = (session) => [
  badge(session.status.replace('_', ' '), session.status),
  session.compacting && badge('compacting', 'busy'),
];
