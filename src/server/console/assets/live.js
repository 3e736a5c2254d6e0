// Keeps the page's list current. The stream only says when to look, so the list is always as the service renders it.
const PAUSE_MS = 1000;

const state = document.getElementById("state");
const say = (textContent, tone) => Object.assign(state, { textContent, className: `badge ${tone}` });
let isDue = false;
let isLoading = false;

async function replaceList() {
  const reply = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  if (!reply?.ok) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  const shown = document.getElementById("live");
  if (!fresh || fresh.textContent === shown.textContent) return;
  const focused = shown.contains(document.activeElement) && document.activeElement.href;
  shown.replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  isDue = true;
  if (isLoading) return;
  isLoading = true;
  while (isDue && !document.hidden) {
    isDue = false;
    await replaceList();
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  isLoading = false;
}

const source = new EventSource("/console/live/events");
source.addEventListener("ready", () => say("live", "good"));
source.addEventListener("error", () => say(source.readyState === EventSource.CLOSED ? "not updating" : "reconnecting", "warn"));
source.addEventListener("message", refresh);
document.addEventListener("visibilitychange", refresh);
