// Usage: bundle_command.mjs MCPB_LIBRARY FOLDER PLATFORM
// Prints the command that a client on that platform takes from an unpacked bundle.
import { readFileSync } from "node:fs";

const [library, extensionPath, platform] = process.argv.slice(2);
const { getMcpConfigForManifest } = await import(library);
Object.defineProperty(process, "platform", { value: platform });
const { command, args } = await getMcpConfigForManifest({
  manifest: JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8")),
  extensionPath,
  systemDirs: {},
  userConfig: {},
  pathSeparator: "/",
});
console.log(JSON.stringify([command, ...args]));
