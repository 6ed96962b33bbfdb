// Draws what is in the window and nothing else, so the size of the tree hardly matters.

const stage = byId("stage"), canvas = byId("edges"), layer = byId("cards");
// A point of the world is at (x + zoomX * its x, y + zoom * its y). From afar, a tall tree keeps its width.
const camera = {
  x: 0, y: 0, zoom: 1,
  get zoomX() {
    return Math.max(this.zoom, Math.min(TEXT_ZOOM, room(stage.clientWidth) / world.width));
  },
};
const room = (length) => Math.max(length - 2 * MARGIN, MARGIN);
const MAX_ZOOM = 3, MARGIN = 20;
const TEXT_ZOOM = 0.3; // further out, cards are plain blocks
const READABLE_ZOOM = 0.75, LEAST_FIRST_ZOOM = 0.5;
const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const [INK, LINE, MUTED, ACCENT] = ["--ink", "--line", "--muted", "--accent"].map(cssColour);

let selected = null;
let elements = new Map();
let isRenderDue = false;

function element(tag, className, ...contents) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...contents); // a string becomes a text node, never markup
  return made;
}

function makeCard(node) {
  const pieces = (node.bar ?? []).map(([colour, part]) => {
    const piece = element("div");
    Object.assign(piece.style, { background: colour, width: `${100 * part}%` });
    return piece;
  });
  const card = element(
    "div", "card", element("div", "title", node.title), element("div", "facts", node.facts),
    element("div", "bar", ...pieces),
  );
  card.title = node.title;
  if (node.colour) Object.assign(card.style, { background: data.tints[node.colour], borderColor: node.colour });
  const made = element("div", "node", card);
  if (node.edge) {
    const label = element("div", "branch", node.edge);
    label.title = node.condition ?? node.edge;
    label.style.maxWidth = `${node.labelWidth}px`;
    made.append(label);
  }
  if (node.children.length || node.folded) {
    made.toggle = element("button", "toggle", node.folded ?? "");
    Object.assign(made.toggle, { tabIndex: -1, disabled: !node.children.length });
    made.append(made.toggle);
  }
  Object.assign(made, { node, role: "treeitem", ariaLevel: node.depth + 1 });
  if ("index" in node) made.id = `node-${node.index}`;
  Object.assign(made.style, { width: `${node.width}px`, height: `${CARD_HEIGHT}px` });
  return made;
}

function updateCard(made, node, left, top) {
  Object.assign(made.style, { left: `${node.x - left}px`, top: `${node.y - CARD_HEIGHT / 2 - top}px` });
  made.classList.toggle("folded", Boolean(made.toggle) && !node.open);
  made.classList.toggle("reached", Boolean(node.reach));
  made.classList.toggle("branch-match", Boolean(node.isBranchMatch));
  made.classList.toggle("title-match", Boolean(node.isTitleMatch));
  made.classList.toggle("selected", node === selected);
  if (node.children.length) {
    const text = node.open ? "\u2212" : `+${node.nLeaves.toLocaleString("en")}`;
    if (made.toggle.textContent !== text) made.toggle.textContent = text;
    made.toggle.title = node.open ? "Fold" : `Unfold ${node.nLeaves.toLocaleString("en")} leaves`;
    made.ariaExpanded = Boolean(node.open);
  }
}

function drawEdges(pen, children) {
  const { zoomX } = camera;
  const x = (at) => camera.x + zoomX * at, y = (at) => camera.y + camera.zoom * at;
  for (const node of children) {
    const from = node.parent, end = node.column.start, start = end - GUTTER, middle = end - GUTTER / 2;
    const width = camera.zoom * (1 + (7 * node.weight) / (root.weight || 1));
    pen.strokeStyle = node.reach ? INK : LINE;
    pen.lineWidth = Math.max(width, node.reach ? 2 : 0.6);
    pen.beginPath();
    pen.moveTo(x(from.x + from.width), y(from.y));
    pen.lineTo(x(start), y(from.y));
    pen.bezierCurveTo(x(middle), y(from.y), x(middle), y(node.y), x(end), y(node.y));
    pen.lineTo(x(node.x), y(node.y));
    pen.stroke();
  }
}

function drawBlocks(pen, blocks) {
  const { x, y, zoom, zoomX } = camera;
  for (const node of blocks) {
    const isMarked = node.isMatch || node === selected, least = isMarked ? 5 : 1.5;
    pen.fillStyle = isMarked ? ACCENT : (node.colour ?? MUTED);
    const width = Math.max(zoomX * node.width, least), height = Math.max(zoom * CARD_HEIGHT, least);
    pen.fillRect(x + zoomX * node.x, y + zoom * node.y - height / 2, width, height);
  }
}

function render() {
  isRenderDue = false;
  const { clientWidth: width, clientHeight: height } = stage;
  const left = -camera.x / camera.zoomX, right = left + width / camera.zoomX;
  const top = -camera.y / camera.zoom, bottom = top + height / camera.zoom;
  const meets = (x0, x1, y0, y1) =>
    x1 + TOGGLE_ROOM > left && x0 < right && Math.max(y0, y1) + ROW > top && Math.min(y0, y1) - ROW < bottom;
  const inSight = world.shown.filter((n) => meets(n.column.start, n.x + n.width, n.y, n.y));
  const edges = world.shown.filter((n) => n.parent && meets(n.parent.x, n.x, n.parent.y, n.y));

  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawEdges(pen, edges.filter((node) => !node.reach));
  drawEdges(pen, edges.filter((node) => node.reach));
  const isFar = camera.zoom < TEXT_ZOOM;
  if (isFar) drawBlocks(pen, inSight);

  const kept = new Map();
  for (const node of isFar ? [] : inSight) {
    const made = elements.get(node) ?? layer.appendChild(makeCard(node));
    updateCard(made, node, left, top);
    kept.set(node, made);
  }
  for (const [node, made] of elements) if (!kept.has(node)) made.remove();
  elements = kept;
  layer.style.transform = `scale(${camera.zoom})`;
}

function renderSoon() {
  if (!isRenderDue) requestAnimationFrame(render);
  isRenderDue = true;
}

function fittingZoom() {
  return Math.min(room(stage.clientWidth) / world.width, room(stage.clientHeight) / world.height, 1.15);
}

function fit() {
  camera.zoom = fittingZoom();
  camera.x = (stage.clientWidth - camera.zoomX * world.width) / 2;
  camera.y = (stage.clientHeight - camera.zoom * world.height) / 2;
  render();
}

// All of the tree if it could then be read, and otherwise its root.
function fitReadably() {
  fit();
  if (camera.zoom >= LEAST_FIRST_ZOOM) return;
  Object.assign(camera, { zoom: READABLE_ZOOM, x: MARGIN, y: stage.clientHeight / 2 - READABLE_ZOOM * root.y });
  render();
}

function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const zoom = Math.min(Math.max(camera.zoom * factor, Math.min(fittingZoom(), TEXT_ZOOM, camera.zoom)), MAX_ZOOM);
  const before = camera.zoomX;
  camera.y = y - ((y - camera.y) * zoom) / camera.zoom;
  camera.zoom = zoom;
  camera.x = x - ((x - camera.x) * camera.zoomX) / before;
  renderSoon();
}

function bringIntoSight(node) {
  const wasFar = camera.zoom < TEXT_ZOOM;
  if (wasFar) camera.zoom = 1;
  const { x, y, zoom } = camera, { clientWidth: width, clientHeight: height } = stage;
  if (wasFar || x + zoom * (node.x - node.labelWidth) < 0 || x + zoom * (node.x + node.width) > width) {
    camera.x = width / 2 - zoom * node.x;
  }
  if (wasFar || y + zoom * (node.y - ROW / 2) < 0 || y + zoom * (node.y + ROW / 2) > height) {
    camera.y = height / 2 - zoom * node.y;
  }
}
