// The body of a model call, in the parts that turns have in common.

import { at, encodeFields, isObject, join } from "./json.ts";
import type { Format, Json } from "./types.ts";

const ROUTES: [string, Format][] = [
  ["/messages", "anthropic"],
  ["/chat/completions", "chat"],
  ["/responses", "responses"],
];
const MARKS = ["cache_control", "prompt_cache_breakpoint"];
const CONTENTS = ["content", "output"];
const CAPS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const BASE64 = /[A-Za-z0-9+/]+/g;

/** Each field and item is encoded. */
export interface Body {
  format: Format;
  fields: Map<string, string>;
  items: string[];
}

export function formatOf(path: string): Format | undefined {
  return ROUTES.find(([route]) => path.endsWith(route))?.[1];
}

export function listName(format: Format): string {
  return format === "responses" ? "input" : "messages";
}

/** Whether the provider holds a part of the history. */
export function refersElsewhere({ previous_response_id, conversation, input }: Json): boolean {
  const refers = Array.isArray(input) && input.some((item) => at(item, "type") === "item_reference");
  return refers || Boolean(previous_response_id || conversation);
}

/** Undefined for what has no list of items. */
export function bodyOf(format: Format, request: unknown): Body | undefined {
  if (!isObject(request)) return undefined;
  const { [listName(format)]: items, ...fields } = request;
  if (!Array.isArray(items)) return undefined;
  return { format, fields: encodeFields(fields), items: items.map((item) => JSON.stringify(item)) };
}

export function encode(body: Body): string {
  return join([...body.fields, [listName(body.format), `[${body.items.join(",")}]`]]);
}

export function isSame(one: Body, other: Body): boolean {
  return (
    one.items.length === other.items.length &&
    one.fields.size === other.fields.size &&
    one.items.every((item, index) => item === other.items[index]) &&
    [...one.fields].every(([name, value]) => value === other.fields.get(name))
  );
}

export function outputCap(body: Body): number {
  return Math.max(...CAPS.map((name) => Number(body.fields.get(name)) || 0));
}

/** Tokens, on the high side: one for three bytes, and 5,000 for an image or another long run of base64. */
export function estimate(parts: string[]): number {
  let bytes = 0;
  for (const part of parts) {
    bytes += new TextEncoder().encode(part).length;
    for (const [run] of part.matchAll(BASE64)) bytes -= Math.max(0, run.length - 15_000);
  }
  return Math.ceil(bytes / 3);
}

export async function digest(part: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(part));
  return String.fromCharCode(...new Uint8Array(hash, 0, 16));
}

/** A digest that ignores cache marks, the order of keys, and a string against one text block. */
export function meaning(item: string): Promise<string> {
  const sorted = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return digest(JSON.stringify(withoutMarks(JSON.parse(item), true), sorted));
}

export function unmarked(item: string): string {
  return MARKS.some((mark) => item.includes(mark)) ? JSON.stringify(withoutMarks(JSON.parse(item), false)) : item;
}

/** Goes down through content alone, since a key in a call's arguments is the tool's data. */
function withoutMarks(value: unknown, asBlocks: boolean): unknown {
  if (Array.isArray(value)) return value.map((block) => withoutMarks(block, asBlocks));
  if (!isObject(value)) return value;
  const kept = Object.fromEntries(Object.entries(value).filter(([name]) => !MARKS.includes(name)));
  for (const name of CONTENTS.filter((each) => each in kept)) {
    const content = kept[name];
    kept[name] =
      asBlocks && typeof content === "string" ? [{ type: "text", text: content }] : withoutMarks(content, asBlocks);
  }
  return kept;
}
