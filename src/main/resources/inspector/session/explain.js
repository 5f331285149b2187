// Why a checkpoint came, and what it changed from the one before.

const START = { summarized_through: 0, hidden_through: 0, kept: [], shortened: [] };

/** For each reason, its name and its explanation. */
const REASONS = {
  threshold: ['trigger', 'The context had reached the trigger.'],
  manual: ['on request', 'Someone asked for a compaction.'],
  rewind: ['rewind', 'The session went back to an earlier item, or took over what another branch had summarized.'],
  pin: ['pin', 'A pin changed what must stay.'],
  instructions: ['new prompt', 'The system prompt, the tools or a setting of the view changed.'],
  provider: ['provider', "A provider's own compaction came into force, or ceased to apply."],
  idle: ['pause', 'The agent had paused.'],
  cost: ['cost', 'Reading old history had cost as much as compacting it.'],
};

export const span = (after, through) => (through === after + 1 ? `#${through}` : `#${after + 1} to #${through}`);

export const isEmergencyCut = (checkpoint) =>
  checkpoint.reason === 'emergency' && !checkpoint.catch_up && !checkpoint.request_id;

export const isRewind = (checkpoint) => checkpoint.reason === 'rewind' && !checkpoint.request_id;

function without(seqs, others) {
  const known = new Set(others);
  return seqs.filter((seq) => !known.has(seq));
}

/** The items that a checkpoint treats otherwise than the one before, in groups of {verb, seqs, note}. */
export function moves(checkpoint, previous = START) {
  if (checkpoint.reason === 'rewind') return [];
  const { hidden_through: hidden, kept, shortened } = checkpoint;
  const sameCut = hidden === previous.hidden_through;
  const clears = sameCut && checkpoint.source === 'none' && ['threshold', 'idle', 'cost'].includes(checkpoint.reason);
  let shrunk = without(shortened, previous.shortened);
  if (shrunk.length === 0 && sameCut && isEmergencyCut(checkpoint)) shrunk = shortened.filter((seq) => seq > hidden);
  const returned = without(kept, previous.kept).filter((seq) => seq <= previous.hidden_through);
  const whole = without(previous.shortened, shortened).filter((seq) => seq > hidden || kept.includes(seq));
  return [
    { verb: 'pushes out', note: 'pushed out', seqs: without(previous.kept, kept).filter((seq) => seq <= hidden) },
    { verb: 'brings back', note: 'brought back', seqs: returned },
    { verb: 'restores the whole of', note: 'whole again', seqs: whole },
    clears
      ? { verb: 'clears the tool output in', note: 'cleared', seqs: shrunk }
      : { verb: 'clips', note: 'clipped', seqs: shrunk },
  ].filter(({ seqs }) => seqs.length > 0);
}

/** The seqs above `after` and up to `through` that its text newly stands for, or null if there are none. */
export function replaced(checkpoint, previous = START) {
  const { summarized_through: summarized, hidden_through: hidden } = checkpoint;
  if (isRewind(checkpoint)) return hidden > 0 ? { after: 0, through: hidden } : null;
  const [summarizes, hides] = [summarized > previous.summarized_through, hidden > previous.hidden_through];
  if (!summarizes && !hides && !checkpoint.catch_up) return null;
  const after = summarizes || checkpoint.catch_up ? previous.summarized_through : previous.hidden_through;
  return { after, through: summarizes && !hides ? summarized : hidden };
}

/** Its number, what it covers, and its kind. */
export function label(checkpoint, previous) {
  const kind = checkpoint.catch_up ? 'catch-up' : (REASONS[checkpoint.reason]?.[0] ?? checkpoint.reason);
  const [move] = moves(checkpoint, previous);
  const single = move ? `#${move.seqs[0]}${move.seqs.length > 1 ? '…' : ''} ${move.note}` : 'no item';
  return `${checkpoint.generation}: ${checkpoint.hidden_through > 0 ? span(0, checkpoint.hidden_through) : single} (${kind})`;
}

export function cause(checkpoint) {
  if (checkpoint.catch_up) return 'The summary caught up: it took the place of the digest that had stood in for it.';
  if (checkpoint.reason === 'rewind' && !isRewind(checkpoint))
    return 'The summary of the branch that a rewind left has arrived.';
  if (checkpoint.reason !== 'emergency')
    return REASONS[checkpoint.reason]?.[1] ?? `The reason is "${checkpoint.reason}".`;
  // The policy may have changed since, so today's level is not quoted.
  return isEmergencyCut(checkpoint)
    ? 'The context reached the emergency level of the time, in tokens, bytes or images, so it was cut at once.'
    : 'A summary arrived that an earlier emergency cut had asked for.';
}
