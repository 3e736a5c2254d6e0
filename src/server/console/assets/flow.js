// Draws the page's list as a graph from the top down. An item has `data-node`, and each link in it to another `data-edge`.
const items = [...document.querySelectorAll("[data-node]")];
const links = items.flatMap((item) => [...item.querySelectorAll("[data-edge]")].map((link) => ({ item, link })));
const elements = [
  ...items.map(({ id, dataset }) => ({ data: { id, label: dataset.node, tone: dataset.tone } })),
  ...links.map(({ item, link }) => ({ data: { source: item.id, target: link.getAttribute("href").slice(1), label: link.dataset.edge, tone: link.dataset.tone } })),
];

function styles() {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const tone = (element) => colour(element.data("tone"));
  const text = { label: "data(label)", color: colour("text"), "font-family": "Inter, system-ui, sans-serif" };
  const box = { shape: "round-rectangle", width: (node) => 24 + 7 * node.data("label").length, height: 32, "text-valign": "center" };
  const arrow = { "curve-style": "bezier", "target-arrow-shape": "triangle", "target-arrow-color": tone, "line-color": tone };
  return [
    { selector: "node", style: { ...text, ...box, "font-size": 13, "background-color": colour("card"), "border-width": 2, "border-color": tone } },
    { selector: "edge", style: { ...text, ...arrow, width: 1.5, "font-size": 11, "text-background-color": colour("card"), "text-background-opacity": 1, "text-background-padding": 2 } },
  ];
}

const layout = { name: "breadthfirst", directed: true, roots: elements.slice(0, 1).map(({ data }) => data.id), padding: 24, spacingFactor: 1.1 };
const graph = cytoscape({ container: document.getElementById("canvas"), elements, layout, style: styles(), minZoom: 0.3, maxZoom: 1.1, userZoomingEnabled: items.length > 12 });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => graph.style(styles()));
graph.on("tap", "node", ({ target }) => (location.hash = target.id()));
