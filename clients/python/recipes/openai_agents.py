"""The OpenAI Agents SDK, on Responses, with the async client."""

import asyncio

from agents import Agent, OpenAIResponsesModel, Runner, function_tool
from openai import AsyncOpenAI
from task import INSTRUCTIONS, MODEL, SESSION_ID, TASK, read_page

from context_compactor import AsyncCompactor


async def main() -> None:
    async with AsyncCompactor() as compactor:
        client = AsyncOpenAI(http_client=compactor.http_client(session=SESSION_ID))
        model = OpenAIResponsesModel(MODEL, client)

        agent = Agent(name="Keeper", instructions=INSTRUCTIONS, model=model, tools=[function_tool(read_page)])
        result = Runner.run_streamed(agent, TASK, max_turns=50)
        async for _ in result.stream_events():
            pass
        print(result.final_output)


asyncio.run(main())
