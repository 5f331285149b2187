// The shapes on the wire. The service's schemas describe each field.

export type Json = Record<string, unknown>;
export type Format = "chat" | "responses" | "anthropic";
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface CallOptions {
  /** Ends the call, and its retries. */
  signal?: AbortSignal;
}

/** What may accompany the items of an event. */
export interface EventFields extends CallOptions {
  event_id?: string;
  if_version?: number;
  format?: Format;
  model?: string;
  system?: string | readonly object[];
  tools?: readonly object[];
  policy?: Json;
  metadata?: Record<string, string | null>;
  usage?: object | null;
  generation?: number;
  pin?: boolean;
}

export interface ForkFields extends CallOptions {
  /** The last seq that the fork gets. */
  at?: number;
  format?: Format;
  model?: string;
  policy?: Json;
  event_id?: string;
}

/** What to send the model: `system`, `tools` and `items` go to the provider as they are. */
export interface Context<Item = Json> {
  session_id: string;
  format: Format;
  system?: string | Json[];
  tools?: Json[];
  items: Item[];
  seqs: (number | null)[];
  version: number;
  generation: number;
  last_seq: number;
  head_seq: number;
  tokens: number;
  limit: number;
  status: "ok" | "degraded" | "over_limit";
  problem: { code: string; message: string } | null;
  compacting: boolean;
  checkpoint: Json | null;
  model: string | null;
  metadata: Record<string, string>;
  policy: Json;
  // Only the answer to an event has these.
  event_id?: string;
  duplicate?: boolean;
  appended?: number[];
  usage_ignored?: { code: string; message: string };
}

/** The new session. */
export interface Fork extends Pick<Context, "session_id" | "format" | "tokens" | "limit"> {
  duplicate: boolean;
  /** What had no counterpart in a new format. */
  dropped: { kind: string; count: number; seqs: number[] }[];
}

export interface Match {
  seq: number;
  excerpt: string;
}

export interface Original<Item = Json> {
  seq: number;
  event_id: string | null;
  item: Item;
}

export interface Page<T> {
  data: T[];
  has_more: boolean;
}
