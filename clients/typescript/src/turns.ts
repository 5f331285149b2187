// What is remembered of earlier calls: enough to send only what is new, and to go on in an outage.

import { type Body, digest, estimate, meaning, outputCap, unmarked } from "./body.ts";
import type { Format } from "./types.ts";

const MOST_TURNS = 2_000;
const BYTES_PER_ITEM = 200;
/** As at the service's default emergency level. */
const FULL = 0.95;

/** Turns of different scopes never stand in for each other. */
export interface Scope {
  session: string | undefined;
  format: Format;
  policy: string;
}

/** A request that holds its whole conversation, as digests. */
export interface Outline {
  scope: Scope;
  fields: Map<string, string>;
  items: string[];
  meanings: string[];
}

/** A request, and what the service prepared from it. */
export interface Turn extends Outline {
  prepared: Body;
  cursor: string | null;
  session: string | null;
  tokens: number | null;
  limit: number | null;
}

export async function outline(scope: Scope, body: Body, earlier: Turn[]): Promise<Outline> {
  const fields = await Promise.all([...body.fields].map(async ([name, value]) => [name, await digest(value)] as const));
  const items = await Promise.all(body.items.map(digest));
  const nearest = best(earlier, (turn) => common(items, turn.items));
  const known = nearest?.meanings.slice(0, common(items, nearest.items)) ?? [];
  const meanings = [...known, ...(await Promise.all(body.items.slice(known.length).map(meaning)))];
  return { scope, fields: new Map(fields), items, meanings };
}

/** How many of the first items have the very bytes that they had in that turn. */
export function repeats(request: Outline, turn: Turn): number {
  return common(request.items, turn.items);
}

export function continues(request: Outline, turn: Turn): boolean {
  return common(request.meanings, turn.meanings) === turn.meanings.length;
}

/** The longest turn that a request continues. Failing that, one of which it repeats more than half. */
export function baseOf(request: Outline, earlier: Turn[]): Turn | undefined {
  const continued = earlier.filter((turn) => continues(request, turn));
  const near = earlier.filter((turn) => 2 * repeats(request, turn) > turn.items.length);
  return best(continued, (turn) => turn.items.length) ?? best(near, (turn) => repeats(request, turn));
}

/** What was prepared for a turn that the request continues, and then the new items. Undefined if that may not fit. */
export async function after(turn: Turn, request: Outline, body: Body): Promise<Body | undefined> {
  const added = body.items.slice(turn.items.length);
  const changed = [...body.fields].filter(([name]) => request.fields.get(name) !== turn.fields.get(name));
  const moreTokens = estimate([...added, ...changed.map(([, value]) => value)]);
  const moreOutput = Math.max(0, outputCap(body) - outputCap(turn.prepared));
  if (turn.tokens === null || turn.limit === null || turn.tokens + moreTokens > FULL * (turn.limit - moreOutput)) {
    return undefined;
  }
  // A request may have only four cache marks, so an old item keeps its own only if the caller has left it there.
  const unchanged = new Map<string, number>();
  for (const key of request.items.slice(0, turn.items.length)) unchanged.set(key, (unchanged.get(key) ?? 0) + 1);
  const old: string[] = [];
  for (const item of turn.prepared.items.toReversed()) {
    const key = await digest(item);
    const left = unchanged.get(key) ?? 0;
    old.push(left > 0 ? item : unmarked(item));
    unchanged.set(key, left - 1);
  }
  return { ...body, items: [...old.reverse(), ...added] };
}

/** Whether a request is too short to have been cut, so that it can go out whole. */
export function isShort(body: Body, limit: number): boolean {
  return 2 * estimate([...body.fields.values(), ...body.items]) <= limit - outputCap(body);
}

function common(these: string[], those: string[]): number {
  const differs = these.findIndex((each, index) => each !== those[index]);
  return differs < 0 ? these.length : differs;
}

/** Of equals, the last wins. */
function best(turns: Turn[], score: (turn: Turn) => number): Turn | undefined {
  return turns.reduce<Turn | undefined>((won, turn) => (won && score(won) > score(turn) ? won : turn), undefined);
}

/** The latest turns, within a number of bytes. A character counts as one. */
export class Turns {
  readonly #mostBytes: number;
  /** The size of each, oldest first. */
  readonly #sizes = new Map<Turn, number>();
  #bytes = 0;

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes;
  }

  of({ session, format, policy }: Scope): Turn[] {
    return [...this.#sizes.keys()].filter(
      ({ scope }) => scope.session === session && scope.format === format && scope.policy === policy,
    );
  }

  /** The last limit that the service gave for this policy and model, in any session. */
  limit({ scope, fields }: Outline): number | null | undefined {
    return [...this.#sizes.keys()].findLast(
      (turn) => turn.limit && turn.scope.policy === scope.policy && turn.fields.get("model") === fields.get("model"),
    )?.limit;
  }

  /** Keeps the turn before this one too, since this one may be a side question that the next takes back. */
  add(turn: Turn): void {
    const parts = [...turn.prepared.fields.values(), ...turn.prepared.items];
    const size = parts.reduce((sum, part) => sum + part.length, BYTES_PER_ITEM * turn.items.length);
    if (size > this.#mostBytes) return;
    const continued = this.of(turn.scope).filter((each) => continues(turn, each));
    const shorter = continued.filter((each) => each.items.length < turn.items.length);
    const previous = best(shorter, (each) => each.items.length);
    for (const each of continued) if (each !== previous) this.#forget(each);
    this.#sizes.set(turn, size);
    this.#bytes += size;
    for (const oldest of this.#sizes.keys()) {
      if (this.#bytes <= this.#mostBytes && this.#sizes.size <= MOST_TURNS) break;
      this.#forget(oldest);
    }
  }

  #forget(turn: Turn): void {
    this.#bytes -= this.#sizes.get(turn) ?? 0;
    this.#sizes.delete(turn);
  }
}
