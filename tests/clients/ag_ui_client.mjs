// Runs the official AG-UI client: ag_ui_client.mjs URL KEY. It stores a memory once the pack has come.
import { HttpAgent } from "@ag-ui/client";

const [url, key] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${key}` };
const agent = new HttpAgent({
  url: `${url}/v1/ag-ui`,
  headers,
  initialMessages: [{ id: "1", role: "user", content: "Who owns billing?" }],
});
const events = [];
await agent.runAgent(
  { forwardedProps: { token_budget: 300, follow_seconds: 8 } },
  {
    async onEvent({ event }) {
      events.push(event.name ? `${event.name} ${event.value.statement}` : event.type);
      if (event.type === "STATE_SNAPSHOT") {
        const body = JSON.stringify({ content: "Billing has moved." });
        await fetch(`${url}/v1/memory/store`, { method: "POST", headers, body });
      }
    },
  },
);
console.log(JSON.stringify({ events, answer: agent.messages.at(-1).content, budget: agent.state.pack.token_budget }));
