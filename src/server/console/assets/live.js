// Shows the org's events as they come. The browser reconnects by itself, and goes on from the last one.
const SHOWN_MAX = 30;
const KINDS = {
  CLAIM_CREATED: "new",
  CLAIM_REVIEWED: "reviewed",
  QUORUM_MET: "quorum met",
  CLAIM_EXPIRED: "expired",
};

const [list, state] = ["events", "state"].map((id) => document.getElementById(id));
const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
const say = (textContent, tone) => Object.assign(state, { textContent, className: `badge ${tone}` });

const source = new EventSource("/console/live/events");
source.addEventListener("ready", () => say("connected", "good"));
source.addEventListener("error", () => say(source.readyState === EventSource.CLOSED ? "ended" : "reconnecting", "warn"));
source.addEventListener("message", ({ data }) => {
  const event = JSON.parse(data);
  if (!KINDS[event.event_type] || !event.statement) return;
  const link = Object.assign(element("a", "text", event.statement), { href: `/console/claims/${event.claim_id}` });
  const facts = element("p", "facts", "");
  const time = new Date(event.timestamp).toLocaleTimeString();
  facts.append(element("span", "badge info", KINDS[event.event_type]), element("span", "", event.source_agent_name), element("span", "", time));
  const row = element("li", "", "");
  row.append(link, facts);
  list.prepend(row);
  list.children[SHOWN_MAX]?.remove();
  document.getElementById("quiet")?.remove();
});
