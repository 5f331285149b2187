// A session's sizes and checkpoints, and the curve that follows from them. Both lists only grow.

export class Timeline {
  sizes = [];
  checkpoints = [];

  constructor(incarnation) {
    this.incarnation = incarnation;
  }

  async catchUp(api, session) {
    await Promise.all([
      this.sizes.length < session.last_seq && api.extend(this.sizes, '/sizes', 'seq', 1000),
      this.checkpoints.length < session.generation && api.extend(this.checkpoints, '/checkpoints', 'generation', 200),
    ]);
  }

  /**
   * The context's size after each item and each checkpoint, as {seq, tokens, checkpoint}. The size is on record at
   * both ends of a generation; between them it rises in proportion to the items' estimates.
   */
  curve(session) {
    const arrivals = Array.from({ length: session.generation + 1 }, () => []);
    this.sizes.slice(0, session.last_seq).forEach((size) => arrivals[size.generation]?.push(size));
    const points = [];
    let seq = 0;
    arrivals.forEach((items, generation) => {
      const checkpoint = this.checkpoints[generation - 1];
      const estimate = items.reduce((sum, item) => sum + item.tokens, 0);
      const end = generation < session.generation ? this.checkpoints[generation].tokens_before : session.tokens;
      let tokens = checkpoint?.tokens_after ?? Math.max(0, end - estimate);
      const scale = (end - tokens) / Math.max(1, estimate);
      points.push({ seq, tokens, checkpoint });
      for (const item of items) {
        seq = item.seq;
        tokens += item.tokens * scale;
        points.push({ seq, tokens });
      }
    });
    return points;
  }
}
