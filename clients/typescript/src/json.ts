import type { Json } from "./types.ts";

/** Returns undefined for what is not JSON. */
export function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined unless the whole path exists. */
export function at(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce((held, step) => (typeof held === "object" ? (held as Json | null)?.[step] : undefined), value);
}

export function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

/** Makes an object of values that are encoded already. */
export function join(fields: Iterable<readonly [string, string]>): string {
  return `{${Array.from(fields, ([name, value]) => `${JSON.stringify(name)}:${value}`).join(",")}}`;
}

export function encodeFields(object: Json): Map<string, string> {
  const defined = Object.entries(object).filter(([, value]) => value !== undefined);
  return new Map(defined.map(([name, value]) => [name, JSON.stringify(value)]));
}
