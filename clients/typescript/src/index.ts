export { Compactor, type CompactorOptions, type FetchOptions } from "./client.ts";
export {
  AuthError,
  BadRequestError,
  CompactorError,
  ConflictError,
  NotFoundError,
  UnavailableError,
} from "./errors.ts";
export type { Session } from "./session.ts";
export type { CallOptions, Context, EventFields, Fork, ForkFields, Format, Match, Original, Page } from "./types.ts";
