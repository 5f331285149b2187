// Claude's thinking is valid only after the prefix that it was made under, which an outage can change.

import { type Body, digest } from "./body.ts";
import { at } from "./json.ts";
import { errorIn, messageOf } from "./overflow.ts";

const MOST_BLOCKS = 50_000;
const STALE = /signature.{0,40}thinking|thinking.{0,80}(?:signature|bound to a different|cannot be modified)/i;

export function refusesThinking(status: number, said: unknown): boolean {
  return status <= 400 && STALE.test(messageOf(errorIn(said)));
}

/** Blocks that stay out of later requests too, since putting one back would change the prefix. */
export class RefusedThinking {
  readonly #oldestFirst = new Set<string>();

  async add(body: Body): Promise<void> {
    for (const { key } of (await Promise.all(body.items.map(blocksOf))).flat()) if (key) this.#oldestFirst.add(key);
    for (const key of [...this.#oldestFirst].slice(0, -MOST_BLOCKS)) this.#oldestFirst.delete(key);
  }

  async leftOutOf(body: Body): Promise<Body> {
    if (!this.#oldestFirst.size) return body;
    return { ...body, items: (await Promise.all(body.items.map((item) => this.#restOf(item)))).flat() };
  }

  async #restOf(item: string): Promise<string[]> {
    const blocks = await blocksOf(item);
    const content = blocks.filter(({ key }) => !key || !this.#oldestFirst.has(key)).map(({ block }) => block);
    if (content.length === blocks.length) return [item];
    return content.length ? [JSON.stringify({ ...JSON.parse(item), content })] : [];
  }
}

/** The blocks of an item that may hold thinking, each with a key if it is thinking. */
function blocksOf(item: string): Promise<{ key: string | undefined; block: unknown }[]> {
  const content = item.includes('thinking"') && at(JSON.parse(item), "content");
  return Promise.all(
    (Array.isArray(content) ? content : []).map(async (block: unknown) => {
      const isThinking = ["thinking", "redacted_thinking"].includes(String(at(block, "type")));
      return { key: isThinking ? await digest(JSON.stringify(at(block, "signature") || block)) : undefined, block };
    }),
  );
}
