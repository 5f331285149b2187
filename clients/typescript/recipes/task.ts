// The task that every recipe's agent is given.

export const MODEL = process.env.MODEL ?? "";
export const SESSION_ID = process.env.SESSION_ID;
export const INSTRUCTIONS = "You keep a ship's logbook.";
export const TASK = "Read pages 1 to 40 of the logbook, one at a time.";
export const DESCRIPTION = "Returns one page of the logbook.";
export const PARAMETERS = { type: "object" as const, properties: { page: { type: "integer" } }, required: ["page"] };

export function readPage({ page }: { page: number }): string {
  return `Page ${page}: ${"all is well. ".repeat(200)}`;
}
