// Usage: typescript_sdk.cjs PLAN. Does what the plan says, and prints what the SDK returned.
const { existsSync } = require("node:fs");

async function main(plan) {
  const isFirstGeneration = plan.mode === "v1";
  const [{ Client }, { StdioClientTransport }] = (
    isFirstGeneration
      ? ["sdk/client/index.js", "sdk/client/stdio.js"]
      : ["client", "client/stdio"]
  ).map((name) => require(`@modelcontextprotocol/${name}`));
  const mode = /^\d/.test(plan.mode) ? { pin: plan.mode } : plan.mode;
  const client = new Client({ name: "tests", version: "1" }, { versionNegotiation: { mode } });
  const transport = new StdioClientTransport({ command: plan.command });
  const report = { progress: [] };
  transport.setProtocolVersion = (version) => (report.version = version);
  await client.connect(transport);

  const call = (args, options) =>
    client.callTool(
      { name: "execute_script", arguments: args },
      ...(isFirstGeneration ? [undefined] : []),
      { timeout: 240_000, ...options },
    );
  report.tools = (await client.listTools()).tools.map((tool) => tool.name);
  const cancel = new AbortController();
  const onprogress = ({ progress }) => {
    report.progress.push(progress);
    if (existsSync(plan.started)) cancel.abort();
  };
  await call(plan.endless, { signal: cancel.signal, onprogress }).catch((error) => {
    if (!cancel.signal.aborted) throw error;
  });
  report.drawn = await call(plan.draw);
  report.refused = await call(plan.refused);
  await client.close();
  console.log(JSON.stringify(report));
}

main(JSON.parse(process.argv[2]));
