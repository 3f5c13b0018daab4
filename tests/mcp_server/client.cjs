// Drives the server whose command is in the arguments with the TypeScript SDK, and prints what it saw.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main([ref, command, ...args]) {
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  // Once it has the list, the client checks each answer against its tool's schema.
  const { tools } = await client.listTools();
  const progress = [];
  const slow = await client.callTool({ name: "test", arguments: { ref, impl: "impl.py", keyword: "examples" } }, undefined, {
    timeout: 4000,
    resetTimeoutOnProgress: true,
    onprogress: (report) => progress.push(report.progress),
  });
  const shown = await client.callTool({ name: "show", arguments: { ref } });
  const unknown = await client.callTool({ name: "serach" }).catch(({ code, message }) => ({ code, message }));
  console.log(JSON.stringify({ tools, progress, slow, shown, unknown }));
  await client.close();
}

main(process.argv.slice(2));
