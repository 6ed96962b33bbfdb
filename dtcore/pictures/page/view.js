// Draws what is in the window and nothing else, so the size of the tree hardly matters.

const canvas = byId("edges"), layer = byId("cards");
const FADED = 0.3; // from afar, what a search did not find
const palette = {};
let elements = new Map();
let isRenderDue = false;

function element(tag, className, ...contents) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...contents); // a string becomes a text node, never markup
  return made;
}

// The browser does not put a user's forced colours on a canvas, so the style sheet names them for it.
function readPalette() {
  for (const name of ["ink", "paper", "line", "muted", "path", "accent"]) {
    canvas.style.color = `var(--${name})`;
    palette[name] = getComputedStyle(canvas).color;
  }
}

const cardId = (node) => `node-${node.index ?? `${node.parent.index}-others`}`;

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
    // A long label is cut short before its marks: the dagger of missing values, and the marked row's share.
    const marks = node.marks ?? "", test = node.edge.slice(0, node.edge.length - marks.length);
    const label = element("div", "branch", element("span", "test", test), element("span", "marks", marks));
    label.title = node.condition ?? node.edge;
    label.style.maxWidth = `${node.labelWidth}px`;
    made.append(label);
  }
  if (node.children.length || node.folded) {
    made.toggle = element("button", "toggle", node.folded ?? "");
    Object.assign(made.toggle, { tabIndex: -1, disabled: !node.children.length });
    made.append(made.toggle);
  }
  Object.assign(made, { node, id: cardId(node), role: "treeitem", ariaLevel: node.depth + 1 });
  Object.assign(made.style, { width: `${node.width}px`, height: `${CARD_HEIGHT}px` });
  return made;
}

function updateCard(made, node, left, top) {
  Object.assign(made.style, { left: `${node.x - left}px`, top: `${node.y - CARD_HEIGHT / 2 - top}px` });
  made.classList.toggle("folded", Boolean(made.toggle) && !node.open);
  made.classList.toggle("reached", Boolean(node.reach));
  made.classList.toggle("branch-match", Boolean(node.isBranchMatch));
  made.classList.toggle("title-match", Boolean(node.isTitleMatch));
  made.classList.toggle("hides-match", Boolean(node.holdsMatch) && !node.open);
  made.classList.toggle("selected", node === selected);
  made.ariaSelected = node === selected;
  if (node.children.length) {
    const text = node.open ? "\u2212" : `+${node.nLeaves.toLocaleString("en")}`;
    if (made.toggle.textContent !== text) made.toggle.textContent = text;
    made.toggle.title = node.open ? "Fold" : `Unfold ${node.nLeaves.toLocaleString("en")} leaves`;
    made.ariaExpanded = Boolean(node.open);
  }
}

function drawEdges(pen, children) {
  for (const node of children) {
    const from = node.parent, end = node.column.start, start = end - GUTTER, middle = end - GUTTER / 2;
    const width = camera.zoom * (1 + (7 * node.weight) / (root.weight || 1));
    pen.strokeStyle = node.reach ? palette.path : palette.line;
    pen.lineWidth = Math.max(width, node.reach ? 2 : 0.6);
    pen.beginPath();
    pen.moveTo(toX(from.x + from.width), toY(from.y));
    pen.lineTo(toX(start), toY(from.y));
    pen.bezierCurveTo(toX(middle), toY(from.y), toX(middle), toY(node.y), toX(end), toY(node.y));
    pen.lineTo(toX(node.x), toY(node.y));
    pen.stroke();
  }
}

// A card from afar, as left, top, width and height: at least `least` pixels each way, with `border` more all round.
function block(node, least, border = 0) {
  const { x, y } = middleOf(node);
  const width = Math.max(camera.zoomX * node.width, least) + 2 * border;
  const height = Math.max(camera.zoom * CARD_HEIGHT, least) + 2 * border;
  return [x - width / 2, y - height / 2, width, height];
}

// Matches have a colour that no class has, and the rest fades, so they stand out to the colour-blind too.
function drawBlocks(pen, blocks) {
  const fill = (colour, box) => {
    pen.fillStyle = colour;
    pen.fillRect(...box);
  };
  pen.globalAlpha = root.isMatch || root.holdsMatch ? FADED : 1;
  for (const node of blocks) fill(node.colour ?? palette.muted, block(node, 1.5));
  pen.globalAlpha = 1;
  Object.assign(pen, { strokeStyle: palette.accent, lineWidth: 1.5 });
  for (const node of blocks) {
    if (node.isMatch) fill(palette.accent, block(node, 5));
    else if (node.holdsMatch && !node.open) pen.strokeRect(...block(node, 5));
  }
  if (!blocks.includes(selected)) return;
  fill(palette.ink, block(selected, 7, 6));
  fill(palette.paper, block(selected, 7, 3));
  fill(selected.isMatch ? palette.accent : (selected.colour ?? palette.muted), block(selected, 7));
}

function render() {
  isRenderDue = false;
  const { width, height } = camera;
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
  layer.style.setProperty("--shrink", clamp(camera.zoom, BUTTON_ZOOM, 1));
  layer.classList.toggle("tiny", camera.zoom < BUTTON_ZOOM);
  stage.setAttribute("aria-activedescendant", elements.get(selected)?.id ?? "");
}

function renderSoon() {
  if (!isRenderDue) requestAnimationFrame(render);
  isRenderDue = true;
}
