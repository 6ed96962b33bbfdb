// The legend, the marked row's explanation, and the selected node's details.

const STEPS_IN_DETAILS = 200;
const amount = (number) => number.toLocaleString("en", number < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
const percent = (part, whole) => `${whole ? Number(((100 * part) / whole).toPrecision(3)) : 0}%`;

function legendKey([text, colours]) {
  const swatch = element("span", "swatch");
  swatch.style.background = colours.length > 1 ? `linear-gradient(to right, ${colours})` : colours[0];
  swatch.style.width = `${11 * colours.length}px`;
  return element("span", "key", swatch, text);
}

function explanation() {
  const lines = element("div", "steps");
  for (const text of data.row) {
    const [indent] = text.match(/^(\|   )*/), line = element("p", "", text.slice(indent.length));
    line.style.marginLeft = `${Math.min(3 * indent.length, 120)}px`;
    lines.append(line);
  }
  return lines;
}

function showSummary() {
  byId("size").textContent = data.size;
  byId("legend").append(element("b", "", data.target), ...data.legend.map(legendKey));
  byId("notes").textContent = data.notes.join(" ");
  if (data.row) byId("row").append(element("h2", "", "The marked row"), explanation());
  byId("row").hidden = !data.row;
}

function listing(heading, texts, start = 1) {
  const list = element("ol", "", ...texts.map((text) => element("li", "", text)));
  list.start = start;
  return texts.length ? [element("h3", "", heading), list] : [];
}

function classTable(node) {
  const rows = node.counts.map(([at, weight]) => [data.classes[at], weight]);
  const rest = node.weight - rows.reduce((sum, [, weight]) => sum + weight, 0);
  if (rest > 1e-6 * node.weight) rows.push(["other classes", rest]);
  const row = ([name, weight]) =>
    element("tr", "", ...[name, amount(weight), percent(weight, node.weight)].map((text) => element("td", "", text)));
  return [element("h3", "", "Training weight by class"), element("table", "", ...rows.map(row))];
}

function details(node) {
  const steps = [];
  for (let at = node; at.parent && steps.length < STEPS_IN_DETAILS; at = at.parent) {
    steps.unshift(at.condition ?? at.edge);
  }
  const facts = [
    node.children.length && `Tests ${node.title}, with ${amount(node.nLeaves)} leaves beneath`,
    node.folded,
    `${node.children.length ? "As a leaf it would predict" : "Predicts"} ${node.label ?? node.title}`,
    `Weight ${amount(node.weight)}, ${percent(node.weight, root.weight)} of all`,
    node.spread && `Standard deviation ${node.spread}`,
    node.reach && `${node.reach} of the marked row comes here`,
  ];
  return [
    element("h2", "", "index" in node ? `Node #${node.index}` : node.edge),
    ...facts.filter(Boolean).map((text) => element("p", "", text)),
    ...(node.counts ? classTable(node) : []),
    ...listing("Tests passed", steps, node.depth - steps.length + 1),
    ...listing(`Where ${node.parent?.title} is missing, rows come here by`, node.surrogates ?? []),
  ];
}

function select(node) {
  selected = node;
  const close = element("button", "", "\u00d7");
  Object.assign(close, { ariaLabel: "Close the details", onclick: () => select(null) });
  byId("details").replaceChildren(...(node ? [close, ...details(node)] : []));
  byId("details").hidden = !node;
  document.querySelector("aside").hidden = !node && !data.row;
  stage.setAttribute("aria-activedescendant", node ? `node-${node.index}` : "");
  if (node) bringIntoSight(node);
  render();
}
