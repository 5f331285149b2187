// What a token that may write can do to a session.
import { ask, h, notify } from '../dom.js';
import { number, percent } from '../figures.js';
import { visible } from '../ids.js';

/** A pin that takes more of the limit than this needs a second look. */
const LARGE_PIN_SHARE = 0.25;

export async function compact({ api, session: before }) {
  const instructions = h('textarea', { rows: 3, maxlength: 8000 });
  const body = [
    h('p', {}, 'Older items give way to a summary, which may cost a model call. The originals stay in the history.'),
    h('label', {}, 'What the summary should attend to (optional)', instructions),
  ];
  if (!(await ask('Compact now?', body, 'Compact'))) return;
  const after = await api.post({ type: 'compact', instructions: instructions.value.trim() || null });
  if (after.compacting || after.generation > before.generation) notify('Compaction has started.');
  else
    notify(
      after.status === 'over_limit'
        ? `Compacting cannot help: ${after.problem.message}.`
        : 'There is nothing to compact.',
    );
}

export async function remove({ api, id, session }, listLink) {
  const whole = session.branch
    ? 'the whole conversation that it is a branch of'
    : 'all its items, checkpoints and branches';
  const body = h('p', {}, h('b', {}, visible(id)), ` goes, with ${whole}. This cannot be undone.`);
  if (!(await ask('Delete this session?', body, 'Delete', 'danger solid'))) return;
  await api.delete();
  notify('The session is deleted.');
  location.hash = listLink;
}

/** What is wrong with a pin that would raise the floor so, or null. */
function objection(floor, session, returns) {
  const added = floor.tokens_with_pin - floor.tokens;
  if (added === 0) return null;
  if (floor.tokens_with_pin > session.limit)
    return 'The context would no longer fit the model, and no compaction could help.';
  if (floor.tokens_with_pin >= session.trigger_tokens)
    return 'That is above the trigger, so little room would be left for the conversation.';
  if (returns && !session.policy.auto_compact && session.tokens + added > session.limit) {
    return 'The context would be over the limit until someone compacts it.';
  }
  return added > LARGE_PIN_SHARE * session.limit
    ? 'The rest of the conversation would be compacted far more often.'
    : null;
}

export async function pin({ api, session, timeline }, seq) {
  const floor = await api.get('/floor', { pin: seq });
  const items =
    floor.group.length > 1
      ? `Items #${floor.group[0]} to #${floor.group.at(-1)}, which belong together,`
      : `Item #${seq}`;
  const warning = objection(
    floor,
    session,
    floor.group.some((each) => timeline.replacing(each) || timeline.isShortened(each)),
  );
  if (warning) {
    const tokens = floor.tokens_with_pin;
    const size = `${items} would stay whole in every context. What cannot be compacted would then take about ${number(tokens)} tokens, ${percent(tokens, session.limit)} of the limit.`;
    if (!(await ask('Pin this much?', [h('p', {}, size), h('p', {}, warning)], 'Pin anyway', 'danger solid'))) return;
  }
  const after = await api.post({ type: 'pin', seqs: [seq] });
  notify(
    after.status === 'over_limit'
      ? `Pinned, but the context is over a limit, with its tokens at ${percent(after.tokens, after.limit)}.`
      : `${items} will stay in every context.`,
  );
}

export async function unpin({ api }, seq) {
  await api.post({ type: 'unpin', seqs: [seq] });
  notify(`Item #${seq} may be compacted again.`);
}
