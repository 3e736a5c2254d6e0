// Draws entities, and between them the claims that name them. The lists beside the drawing do the same by keyboard.
const NODES_MAX = 400;
const OPENED_AT_FIRST = 4;
const CLAIMS_DRAWN_MAX = 25;
const CLAIMS_DRAWN_AT_FIRST = 8;

const [notice, state, about] = ["notice", "state", "about"].map((id) => document.getElementById(id));
const parameters = new URLSearchParams(location.search);
const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

function styles() {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const label = { label: "data(name)", color: colour("text"), "font-size": 12, "min-zoomed-font-size": 5, "text-valign": "bottom", "text-margin-y": 4 };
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

const graph = cytoscape({ container: document.getElementById("canvas"), style: styles(), minZoom: 0.05, maxZoom: 1.4 });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => graph.style(styles()));

function add(claims) {
  const put = (data) => graph.hasElementWithId(data.id) || graph.add({ data });
  for (const { id, statement, status, marks, entities } of claims) {
    if (graph.nodes().length >= NODES_MAX) break;
    put({ id, statement, status, marks });
    for (const { key, name } of entities) {
      put({ id: `entity ${key}`, name });
      put({ id: `${id} ${key}`, source: id, target: `entity ${key}` });
    }
  }
}

function list(title, claims) {
  const row = ({ id, statement, marks }) => {
    const item = element("li", "", "");
    item.append(Object.assign(element("a", "text", statement), { href: `/console/claims/${id}` }));
    for (const { name, tone } of marks) item.append(" ", element("span", `badge ${tone}`, name));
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
    buttons.append(Object.assign(element("button", "badge info", name), { onclick: () => choose(name) }));
  }
  const full = graph.nodes().length >= NODES_MAX ? " That is as many as are drawn; search to start anew." : "";
  const count = (number, one, many) => `${number} ${number === 1 ? one : many}`;
  const drawn = `${count(entities.length, "entity", "entities")} and ${count(graph.nodes().length - entities.length, "claim", "claims")}`;
  state.textContent = `${drawn}. Choose an entity to expand it.${full}`;
}

async function load(route, query, title, drawnMax) {
  const reply = await fetch(`/console/graph/${route}?${new URLSearchParams(query)}`, { redirect: "manual" }).catch(() => null);
  const found = reply?.ok ? await reply.json() : { claims: [], notice: "That could not be loaded. Reload the page." };
  const undrawn = found.claims.length > drawnMax ? `${drawnMax} of the ${found.claims.length} listed claims are drawn.` : "";
  notice.textContent = `${found.notice} ${undrawn}`.trim();
  notice.hidden = !notice.textContent;
  add(found.claims.slice(0, drawnMax));
  list(title, found.claims);
}

async function expand(entity, drawnMax = CLAIMS_DRAWN_MAX) {
  await load("around", { entity }, `Claims about ${entity}`, drawnMax);
  graph.nodes("[name]").filter((node) => node.data("name").toLowerCase() === entity.toLowerCase()).addClass("open");
}

// The address holds what was expanded, so that Back and a reload draw the same.
async function choose(entity) {
  parameters.delete("open", entity);
  parameters.append("open", entity);
  history.replaceState(null, "", `?${parameters}`);
  await expand(entity);
  draw();
}

graph.on("tap", "node[name]", ({ target }) => choose(target.data("name")));
graph.on("tap", "node[statement]", ({ target }) => list("The chosen claim", [target.data()]));

const from = parameters.get("entity")?.trim();
const to = parameters.get("to")?.trim();
const known = [...document.querySelectorAll("#known option")].map((option) => option.value);
if (from && to) await load("path", { from, to }, `From ${from} to ${to}`, Infinity);
else if (from) await expand(from);
else for (const entity of known.slice(0, OPENED_AT_FIRST).reverse()) await expand(entity, CLAIMS_DRAWN_AT_FIRST);
for (const entity of parameters.getAll("open")) await expand(entity);
if (graph.nodes().length) draw();
else if (from) state.textContent = "There is nothing to draw.";
