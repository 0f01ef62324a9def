"""Usage: python_asking.py PLAN. Makes one call, answers its questions, and prints both."""

import json
import sys

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult


async def main(plan):
    questions = []

    async def ask(context, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content={"decision": plan["decision"]})

    server = StdioServerParameters(command=plan["command"])
    async with Client(server, mode=plan["mode"], elicitation_callback=ask) as client:
        result = await client.call_tool("execute_script", plan["arguments"])
    print(
        json.dumps(
            {"questions": questions, "result": result.model_dump(by_alias=True, mode="json")}
        )
    )


anyio.run(main, json.loads(sys.argv[1]))
