// The legend, the marked row's explanation, and the selected node's details.

const STEPS_IN_DETAILS = 200, OUTCOMES_LISTED = 6;
// Once the user closes the details, moving to another card no longer opens them.
const panel = { hasRow: false, hasDetails: false, followsSelection: true };
const amount = (number) => number.toLocaleString("en", number < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share >= 99.95 && part < whole ? ">99.9%" : `${Number(share.toPrecision(3))}%`;
}

function legendKey([text, colours]) {
  const swatch = element("span", "swatch");
  swatch.style.background = colours.length > 1 ? `linear-gradient(to right, ${colours})` : colours[0];
  swatch.style.width = `${11 * colours.length}px`;
  return element("span", "key", swatch, text);
}

function linkTo(node, ...contents) {
  return Object.assign(element("button", "link", ...contents), { node });
}

function outcomeList() {
  const links = outcomes.slice(0, OUTCOMES_LISTED).map((node) =>
    linkTo(node, element("b", "", node.reach ?? "0%"), " ", element("span", "", node.label), " ", element("i", "", `#${node.index}`)));
  const rest = outcomes.length - links.length;
  return [
    element("h3", "", "Where its parts end, heaviest first"),
    element("div", "outcomes", ...links),
    rest ? element("p", "more", `and ${amount(rest)} more, among the steps below`) : "",
  ];
}

function explanation() {
  const steps = element("div", "steps");
  for (let at = 1; at < data.row.length; at++) {
    const text = data.row[at], [indent] = text.match(/^(\|   )*/);
    const line = linkTo(byIndex.get(data.lineNodes[at]), text.slice(indent.length));
    line.style.paddingLeft = `${16 + Math.min(2 * indent.length, 96)}px`;
    steps.append(line);
  }
  return [
    element("h2", "", "The marked row"), element("p", "", element("b", "", data.row[0])),
    ...(outcomes.length > 1 ? outcomeList() : []), element("h3", "", "Its steps"), steps,
  ];
}

function showSummary() {
  byId("size").textContent = data.size;
  byId("legend").append(element("b", "", data.target), ...data.legend.map(legendKey));
  byId("notes").textContent = data.notes.join(" ");
  if (data.row) byId("row").append(...explanation());
  byId("show-row").hidden = !data.row;
  const isSmall = matchMedia("(max-width: 600px), (max-height: 400px)");
  (isSmall.onchange = () => (byId("key").open = !isSmall.matches))();
}

function listing(heading, items, start = 1) {
  const list = element("ol", "", ...items.map((item) => element("li", "", item)));
  list.start = start;
  return items.length ? [element("h3", "", heading), list] : [];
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
    steps.unshift(linkTo(at, at.condition ?? at.edge));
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

// The details lie over the marked row, which shows again when they close.
function showPanel(changes) {
  Object.assign(panel, changes);
  byId("details").hidden = !panel.hasDetails;
  byId("row").hidden = panel.hasDetails || !panel.hasRow;
  byId("panel").hidden = !panel.hasDetails && !panel.hasRow;
  byId("show-row").ariaPressed = !byId("row").hidden;
  measureStage();
}

function closePanel() {
  showPanel(panel.hasDetails ? { hasDetails: false, followsSelection: false } : { hasRow: false });
}

function select(node, withDetails = false) {
  selected = node;
  byId("details").replaceChildren(...(node ? details(node) : []));
  byId("details").scrollTop = 0;
  for (const link of byId("row").querySelectorAll(".link")) link.ariaCurrent = link.node === node;
  if (withDetails) showPanel({ hasDetails: true, followsSelection: true });
}
