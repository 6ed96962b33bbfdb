"use strict";
// The tree, what is folded, and where each card goes. Nothing recurses, since trees may be thousands deep.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes; // depth first
const root = nodes[0];

const CARD_HEIGHT = 44, ROW = 52, GUTTER = 52, STEM = 6, TOGGLE_ROOM = 90;
const MAX_TRIES = 60; // more nodes than a window holds
const MIN_CARD = 84, MAX_CARD = 230, MAX_LABEL = 260; // longer text is cut short, and whole in the details

for (const node of nodes) {
  node.parent = node.parent === null ? null : nodes[node.parent];
  node.children = [];
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.parent?.children.push(node);
  node.nLeaves = 0;
}
for (const node of [...nodes].reverse()) {
  node.nLeaves ||= 1;
  if (node.parent) node.parent.nLeaves += node.nLeaves;
}
const byIndex = new Map(nodes.map((node) => [node.index, node]));
const outcomes = (data.outcomes ?? []).map((index) => byIndex.get(index)); // where the marked row ends, heaviest first

const world = { shown: [], width: 0, height: 0 };
let selected = null; // the card last used, on which the keys act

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

// Stacks a node's subtrees as closely as their outlines allow, and centres the node on its children.
// An outline lists how far a subtree reaches at each depth, deepest first, to which its `shift` is added.
function stack(node) {
  let all = { tops: [], bottoms: [], shift: 0 };
  for (const child of node.open ? node.children : []) {
    const next = child.outline, shared = Math.min(all.tops.length, next.tops.length);
    child.offset = shared ? -Infinity : 0;
    for (let up = 1; up <= shared; up++) {
      child.offset = Math.max(child.offset, all.bottoms.at(-up) + all.shift + ROW - next.tops.at(-up) - next.shift);
    }
    next.shift += child.offset;
    const [deeper, other, side] = next.tops.length > shared ? [next, all, "tops"] : [all, next, "bottoms"];
    for (let up = 1; up <= shared; up++) {
      deeper[side][deeper[side].length - up] = other[side].at(-up) + other.shift - deeper.shift;
    }
    all = deeper;
  }
  if (node.open) {
    const middle = node.children.at(-1).offset / 2;
    for (const child of node.children) child.offset -= middle;
    all.shift -= middle;
  }
  all.tops.push(-all.shift);
  all.bottoms.push(-all.shift);
  node.outline = all;
}

// Each depth has a column of its own, and edges bend only in the gutters between columns.
function layOut() {
  const columns = [];
  world.shown = [];
  for (const node of nodes) {
    node.isShown = !node.parent || (node.parent.isShown && Boolean(node.parent.open));
    if (!node.isShown) continue;
    if (!node.width) measure(node);
    node.column = columns[node.depth] ??= { label: 0, card: 0 };
    node.column.label = Math.max(node.column.label, node.labelWidth);
    node.column.card = Math.max(node.column.card, node.width);
    world.shown.push(node);
  }
  let x = -GUTTER;
  for (const column of columns) {
    column.start = x + GUTTER;
    column.x = column.start + column.label + STEM;
    x = column.x + column.card;
  }
  [...world.shown].reverse().forEach(stack);
  const { tops, bottoms, shift } = root.outline;
  const top = tops.reduce((a, b) => Math.min(a, b)), bottom = bottoms.reduce((a, b) => Math.max(a, b));
  for (const node of world.shown) {
    node.x = node.column.x;
    node.y = node.parent ? node.parent.y + node.offset : ROW / 2 - top - shift;
  }
  world.width = x + TOGGLE_ROOM / 2;
  world.height = bottom - top + ROW;
}

// Opens what hides a node. Returns the nodes that it opened, deepest first.
function reveal(node) {
  const opened = [];
  for (let above = node.parent; above; above = above.parent) {
    if (!above.open) opened.push(above);
    above.open = true;
  }
  return opened;
}

// Opens the root and the marked row's paths, and then the heaviest nodes for as long as the tree fits.
function foldToFit(fits) {
  for (const node of nodes) node.open = node.children.some((child) => child.reach || node === root);
  layOut();
  const tried = new Set();
  while (tried.size < MAX_TRIES) {
    const closed = world.shown.filter((node) => node.children.length && !node.open && !tried.has(node));
    if (!closed.length || !fits()) return;
    const heaviest = closed.reduce((a, b) => (b.weight > a.weight ? b : a));
    tried.add(heaviest);
    heaviest.open = true;
    layOut();
    if (fits()) continue;
    heaviest.open = false;
    layOut();
  }
}

function unfoldAll() {
  for (const node of nodes) node.open = node.children.length > 0;
  layOut();
}
