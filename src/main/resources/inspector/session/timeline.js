// A session's sizes and checkpoints, and the curve that follows from them. Both lists only grow.

export class Timeline {
  sizes = [];
  checkpoints = [];

  constructor(incarnation) {
    this.incarnation = incarnation;
  }

  async catchUp(api, session) {
    await Promise.all([
      this.sizes.length < session.last_seq && api.extend(this.sizes, '/sizes', 'seq', { limit: 1000 }),
      this.checkpoints.length < session.generation &&
        api.extend(this.checkpoints, '/checkpoints', 'generation', { limit: 200 }),
    ]);
  }

  /** For an item of the current branch that the context no longer shows: the checkpoint whose text first stood for it. */
  replacing(seq) {
    const all = this.checkpoints;
    if (seq > (all.at(-1)?.hidden_through ?? 0) || all.at(-1).kept.includes(seq)) return undefined;
    const since = all.slice(
      Math.max(
        0,
        all.findLastIndex((each) => each.reason === 'rewind'),
      ),
    );
    return since.find((each) => each.summarized_through >= seq) ?? since.find((each) => each.hidden_through >= seq);
  }

  isShortened(seq) {
    return this.checkpoints.at(-1)?.shortened.includes(seq) ?? false;
  }

  /**
   * The context's size after each item and each checkpoint, as {seq, tokens, checkpoint, previous}. The size is on record at
   * both ends of a generation; between them it rises in proportion to the items' estimates.
   */
  curve(session) {
    const arrivals = Array.from({ length: session.generation + 1 }, () => []);
    for (const size of this.sizes.slice(0, session.last_seq)) arrivals[size.generation]?.push(size);
    const points = [];
    let seq = 0;
    arrivals.forEach((items, generation) => {
      const checkpoint = this.checkpoints[generation - 1];
      const estimate = items.reduce((sum, item) => sum + item.tokens, 0);
      const end = generation < session.generation ? this.checkpoints[generation].tokens_before : session.tokens;
      let tokens = checkpoint?.tokens_after ?? Math.max(0, end - estimate);
      const scale = (end - tokens) / Math.max(1, estimate);
      points.push({ seq, tokens, checkpoint, previous: this.checkpoints[generation - 2] });
      for (const item of items) {
        seq = item.seq;
        tokens += item.tokens * scale;
        points.push({ seq, tokens });
      }
    });
    return points;
  }
}
