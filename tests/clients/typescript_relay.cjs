// Usage: typescript_relay.cjs COMMAND... Calls a tool for each line of input, and prints its result.
const { createInterface } = require("node:readline");
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function main(command, ...args) {
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await client.callTool(JSON.parse(line), { timeout: 240_000 })));
  }
  await client.close();
}

main(...process.argv.slice(2));
