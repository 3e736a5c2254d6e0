// Draws entities, and between them the claims that name them. The lists beside the drawing do the same by keyboard.
const NODES_MAX = 400;
const OPENED_AT_FIRST = 4;

const [form, state, about] = ["explore", "state", "about"].map((id) => document.getElementById(id));
const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

function styles() {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const label = { label: "data(name)", color: colour("text"), "font-size": 12, "text-valign": "bottom", "text-margin-y": 4 };
  const halo = { "text-outline-color": colour("card"), "text-outline-width": 2, "font-family": "Inter, system-ui, sans-serif" };
  return [
    { selector: "edge", style: { width: 1, "line-color": colour("edge"), opacity: 0.6 } },
    { selector: "node", style: { width: 8, height: 8, "background-color": colour("edge") } },
    { selector: "node[status = 'attested'], node[status = 'trusted']", style: { "background-color": colour("good") } },
    { selector: "node[status = 'challenged']", style: { "background-color": colour("bad") } },
    { selector: "node[name]", style: { width: 18, height: 18, "background-color": colour("card"), "border-width": 3, "border-color": colour("accent"), ...label, ...halo } },
    { selector: "node.open", style: { "background-color": colour("accent") } },
  ];
}

const graph = cytoscape({ container: document.getElementById("canvas"), style: styles(), minZoom: 0.65, maxZoom: 1.4 });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => graph.style(styles()));

function add(claims) {
  const put = (data) => graph.hasElementWithId(data.id) || graph.add({ data });
  for (const { id, statement, status, entities } of claims) {
    if (graph.nodes().length >= NODES_MAX) break;
    put({ id, statement, status });
    for (const { key, name } of entities) {
      put({ id: `entity ${key}`, name });
      put({ id: `${id} ${key}`, source: id, target: `entity ${key}` });
    }
  }
}

function list(title, claims) {
  const row = ({ id, statement }) => {
    const item = element("li", "", "");
    item.append(Object.assign(element("a", "text", statement), { href: `/console/claims/${id}` }));
    return item;
  };
  about.textContent = title;
  document.getElementById("claims").replaceChildren(...claims.map(row));
}

function draw() {
  graph.layout({ name: "cose", animate: false, randomize: true, padding: 36, idealEdgeLength: 45, nodeRepulsion: 9000, nodeDimensionsIncludeLabels: true }).run();
  const [entities, buttons] = [graph.nodes("[name]"), document.getElementById("entities")];
  // Those that are there stay, so that the keyboard keeps its place.
  for (const name of entities.map((node) => node.data("name")).slice(buttons.children.length)) {
    buttons.append(Object.assign(element("button", "badge info", name), { onclick: () => expand(name) }));
  }
  const full = graph.nodes().length >= NODES_MAX ? " That is as many as are drawn; search to start anew." : "";
  const count = (number, one, many) => `${number} ${number === 1 ? one : many}`;
  const drawn = `${count(entities.length, "entity", "entities")} and ${count(graph.nodes().length - entities.length, "claim", "claims")}`;
  state.textContent = `${drawn}. Choose an entity to expand it.${full}`;
}

async function load(route, parameters, title) {
  const reply = await fetch(`/console/graph/${route}?${new URLSearchParams(parameters)}`, { redirect: "manual" }).catch(() => null);
  const claims = reply?.ok ? await reply.json() : null;
  if (!claims?.length) {
    state.textContent = claims ? "No claim that you can read was found for that." : "That could not be loaded. Reload the page.";
    return;
  }
  add(claims);
  list(title, claims);
  draw();
}

async function expand(entity) {
  await load("around", { entity }, `Claims about ${entity}`);
  graph.nodes("[name]").filter((node) => node.data("name").toLowerCase() === entity.toLowerCase()).addClass("open");
}

graph.on("tap", "node[name]", ({ target }) => expand(target.data("name")));
graph.on("tap", "node[statement]", ({ target }) => list("The chosen claim", [target.data()]));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [from, to] = [form.elements.entity.value.trim(), form.elements.to.value.trim()];
  graph.elements().remove();
  document.getElementById("entities").replaceChildren();
  list("Claims", []);
  return to ? load("path", { from, to }, `From ${from} to ${to}`) : expand(from);
});

const known = [...document.querySelectorAll("#known option")].map((option) => option.value);
for (const entity of form.elements.entity.value ? [form.elements.entity.value] : known.slice(0, OPENED_AT_FIRST).reverse()) {
  await expand(entity);
}
