// Stores and recalls with the official TypeScript MCP client: mcp_client.mjs CG_PROGRAM ENVIRONMENT_JSON WORD.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, environment, word] = process.argv.slice(2);
const env = JSON.parse(environment);
const requestInit = { headers: { Authorization: `Bearer ${env.CG_AGENT_KEY}` } };
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL(`${env.CG_SERVER_URL}/mcp`), { requestInit }),
  stdio: () => new StdioClientTransport({ command, args: ["mcp"], env }),
};

for (const [transport, open] of Object.entries(transports)) {
  for (const mode of ["auto", "legacy"]) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(open());
    const topic = `${word}${transport}${mode}`;
    const { tools } = await client.listTools();
    await client.callTool({ name: "contextgraph_store", arguments: { content: `The ${topic} queue drains at night.` } });
    const reply = await client.callTool({ name: "contextgraph_recall", arguments: { query: topic } });
    const found = JSON.parse(reply.content[0].text)[0].statement.includes(topic) ? "found" : "missed";
    console.log(transport, client.getNegotiatedProtocolVersion(), tools.length, found);
    await client.close();
  }
}
