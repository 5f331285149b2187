// The OpenAI Agents SDK, on Responses.

import { Agent, OpenAIResponsesModel, run, tool } from "@openai/agents";
import { Compactor } from "context-compactor";
import OpenAI from "openai";
import { z } from "zod";
import { DESCRIPTION, INSTRUCTIONS, MODEL, readPage, SESSION_ID, TASK } from "./task.ts";

const compactor = new Compactor();
const fetch = compactor.fetch({ session: SESSION_ID });
const model = new OpenAIResponsesModel(new OpenAI({ fetch }), MODEL);

const parameters = z.object({ page: z.int() });
const tools = [tool({ name: "read_page", description: DESCRIPTION, parameters, execute: readPage })];
const agent = new Agent({ name: "Keeper", instructions: INSTRUCTIONS, model, tools });
const result = await run(agent, TASK, { stream: true, maxTurns: 50 });
for await (const text of result.toTextStream()) process.stdout.write(text);
