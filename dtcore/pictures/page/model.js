"use strict";
// The tree, what is folded, and where each card goes. Nothing recurses, since trees may be thousands deep.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes; // depth first
const root = nodes[0];

const CARD_HEIGHT = 44, ROW = 52, GUTTER = 52, STEM = 6, TOGGLE_ROOM = 90;
const MIN_CARD = 84, MAX_CARD = 230, MAX_LABEL = 260; // longer text is cut short, and whole in the details

for (const node of nodes) {
  node.parent = node.parent === null ? null : nodes[node.parent];
  node.children = [];
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.parent?.children.push(node);
  node.openAtFirst = Boolean(node.open);
  node.nLeaves = 0;
  node.edge = node.reach && node.reach !== "100%" ? `${node.branch} [${node.reach} of the row]` : node.branch;
}
for (const node of [...nodes].reverse()) {
  node.nLeaves ||= 1;
  if (node.parent) node.parent.nLeaves += node.nLeaves;
}

const world = { shown: [], width: 0, height: 0 };

const ruler = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;
const measured = new Map();

function textWidth(text, font) {
  const key = `${font}|${text}`;
  if (!measured.has(key)) {
    ruler.font = `${font} ${family}`;
    measured.set(key, Math.ceil(ruler.measureText(text).width));
  }
  return measured.get(key);
}

function measure(node) {
  const text = Math.max(textWidth(node.title, "700 13px"), textWidth(node.facts, "11px"));
  node.width = Math.min(Math.max(text + 24, MIN_CARD), MAX_CARD);
  node.labelWidth = node.edge ? Math.min(textWidth(node.edge, "12px") + 16, MAX_LABEL) : 0;
}

// Each tip of the tree has a row of its own, each depth a column, and a parent is centred on its children.
function layOut() {
  const columns = [];
  let nRows = 0;
  world.shown = [];
  for (const node of nodes) {
    node.isShown = !node.parent || (node.parent.isShown && Boolean(node.parent.open));
    if (!node.isShown) continue;
    if (!node.width) measure(node);
    if (!node.open) node.y = ROW * (nRows++ + 0.5);
    const column = (columns[node.depth] ??= { label: 0, card: 0 });
    column.label = Math.max(column.label, node.labelWidth);
    column.card = Math.max(column.card, node.width);
    node.column = column;
    world.shown.push(node);
  }
  let x = -GUTTER;
  for (const column of columns) {
    column.start = x + GUTTER;
    column.x = column.start + column.label + STEM;
    x = column.x + column.card;
  }
  for (const node of [...world.shown].reverse()) {
    node.x = node.column.x;
    if (node.open) node.y = (node.children[0].y + node.children.at(-1).y) / 2;
  }
  world.width = x + TOGGLE_ROOM;
  world.height = nRows * ROW;
}

function reveal(node) {
  for (let above = node.parent; above; above = above.parent) above.open = true;
}

// With a marked row, its paths are open and nothing else is.
function foldAsAtFirst() {
  for (const node of nodes) {
    const isSmall = root.nLeaves <= data.leavesAtFirst;
    node.open = data.row && !isSmall ? node.children.some((child) => child.reach) : node.openAtFirst;
  }
}

function unfoldAll() {
  for (const node of nodes) node.open = node.children.length > 0;
}

// Heaviest first. A test matches as it is drawn and as it is typed, with either sign for "at most".
function search(query) {
  const plain = (text) => text.toLowerCase().replaceAll("\u2264", "<=").replaceAll("\u2260", "!=").replace(/\s+/g, "");
  const wanted = plain(query);
  const index = /^#\d+$/.test(wanted) ? Number(wanted.slice(1)) : -1;
  for (const node of nodes) {
    node.words ??= [node.condition ?? "", node.children.length ? "" : node.title].map(plain).join("\n");
    node.isMatch = wanted !== "" && (node.index === index || node.words.includes(wanted));
  }
  return nodes.filter((node) => node.isMatch).sort((a, b) => b.weight - a.weight);
}
