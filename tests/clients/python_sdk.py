"""Usage: python_sdk.py PLAN. Does what the plan says, and prints what the SDK returned."""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main(plan):
    async with Client(StdioServerParameters(command=plan["command"]), mode=plan["mode"]) as client:

        async def call(arguments, **options):
            result = await client.call_tool("execute_script", arguments, **options)
            return result.model_dump(by_alias=True, mode="json")

        async def on_progress(progress, total, message):
            report["progress"].append(progress)
            if os.path.exists(plan["started"]):
                scope.cancel()

        report = {"version": client.protocol_version, "progress": []}
        report["tools"] = [tool.name for tool in (await client.list_tools()).tools]
        with anyio.CancelScope() as scope:
            await call(plan["endless"], progress_callback=on_progress)
        report["drawn"] = await call(plan["draw"])
        report["refused"] = await call(plan["refused"])
    print(json.dumps(report))


anyio.run(main, json.loads(sys.argv[1]))
