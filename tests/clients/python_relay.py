"""Usage: python_relay.py COMMAND... Calls a tool for each line of input, and prints its result."""

import json
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main(command, *arguments):
    async with Client(StdioServerParameters(command=command, args=list(arguments))) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            result = await client.call_tool(**json.loads(line))
            print(result.model_dump_json(by_alias=True), flush=True)


anyio.run(main, *sys.argv[1:])
