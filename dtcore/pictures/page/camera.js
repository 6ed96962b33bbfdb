// Which part of the tree is in the window. No move leaves the window empty.

const stage = byId("stage");
const MAX_ZOOM = 3, MAX_FITTING_ZOOM = 1.15, READABLE_ZOOM = 0.75;
const BUTTON_ZOOM = 0.5; // further out, rows are too close for fold buttons that a finger can hit
const TEXT_ZOOM = 0.3; // further out, cards are plain blocks
const MARGIN = 20;

// A point of the world is at (x + zoomX * its x, y + zoom * its y). From afar, a tall tree keeps its width.
const camera = {
  x: 0, y: 0, zoom: 1, width: 0, height: 0,
  get zoomX() {
    return Math.max(this.zoom, Math.min(TEXT_ZOOM, room(this.width) / world.width));
  },
};
const room = (length) => Math.max(length - 2 * MARGIN, MARGIN);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const toX = (x) => camera.x + camera.zoomX * x, toY = (y) => camera.y + camera.zoom * y;
const middleOf = (node) => ({ x: toX(node.x + node.width / 2), y: toY(node.y) });

function measureStage() {
  Object.assign(camera, { width: stage.clientWidth, height: stage.clientHeight });
}

function isInSight(node) {
  const { x, y } = middleOf(node);
  return x >= 0 && x <= camera.width && y >= 0 && y <= camera.height;
}

function fittingZoom() {
  return Math.min(room(camera.width) / world.width, room(camera.height) / world.height, MAX_FITTING_ZOOM);
}

function fit() {
  camera.zoom = fittingZoom();
  camera.x = (camera.width - camera.zoomX * world.width) / 2;
  camera.y = (camera.height - camera.zoom * world.height) / 2;
}

// All of the tree if it could then be read. Otherwise one node, with as much of the tree as fits beside it.
function fitReadably(node) {
  fit();
  if (camera.zoom >= BUTTON_ZOOM) return;
  Object.assign(camera, { zoom: READABLE_ZOOM, x: MARGIN, y: camera.height / 2 - READABLE_ZOOM * node.y });
  nudgeIntoSight(node);
}

// The least move that shows the card and the fold buttons beside it, and then as much of its label as there is room for.
function nudgeIntoSight(node, labelWidth = node.labelWidth + STEM) {
  const edge = MARGIN / 2, right = node.x + node.width;
  camera.x += Math.max(edge - toX(node.x - labelWidth), 0);
  camera.x += Math.min(camera.width - edge - toX(right + TOGGLE_ROOM / 2), 0);
  camera.x += Math.max(edge - toX(node.x), 0);
  camera.y += Math.max(edge - toY(node.y - ROW / 2), 0);
  camera.y += Math.min(camera.height - edge - toY(node.y + ROW / 2), 0);
}

// A card that is far away comes to the middle, where its neighbours show too.
function bringIntoSight(node) {
  const isFar = camera.zoom < BUTTON_ZOOM, { x, y } = middleOf(node);
  if (isFar) camera.zoom = 1;
  if (isFar || x < 0 || x > camera.width) camera.x = camera.width / 2 - camera.zoom * node.x;
  if (isFar || y < 0 || y > camera.height) camera.y = camera.height / 2 - camera.zoom * node.y;
  nudgeIntoSight(node);
}

// Steps back, though not so far that the text is hard to read, if a long label and its card are wider than the window.
function makeRoomForLabel(node) {
  const zoom = Math.max(room(camera.width) / (node.labelWidth + STEM + node.width + TOGGLE_ROOM / 2), READABLE_ZOOM);
  if (zoom < camera.zoom) zoomBy(zoom / camera.zoom);
}

// Moves by at most `limit` pixels, until one of the boxes that `boxesOf` gives for a node is well inside the window.
// Gives that node.
function keepInSight(boxesOf, limit = Infinity) {
  const shift = (low, high, length) => {
    const inset = Math.min(length / 4, 120);
    return Math.max(inset - high, 0) + Math.min(length - inset - low, 0);
  };
  let least = { length: Infinity };
  for (const node of world.shown) {
    for (const [left, top, right, bottom] of boxesOf(node)) {
      const x = shift(toX(left), toX(right), camera.width), y = shift(toY(top), toY(bottom), camera.height);
      const length = Math.hypot(x, y);
      if (!length) return node;
      if (length < least.length) least = { x, y, length, node };
    }
  }
  const part = Math.min(limit / least.length, 1);
  camera.x += part * least.x;
  camera.y += part * least.y;
  return least.node;
}

function isWhollyInSight({ x, y, width }) {
  const top = toY(y - CARD_HEIGHT / 2), bottom = toY(y + CARD_HEIGHT / 2);
  return toX(x) >= 0 && toX(x + width) <= camera.width && top >= 0 && bottom <= camera.height;
}

// Close up, a card's middle may be well inside the window while its ends are not.
function keepACardInSight() {
  const nearest = keepInSight(({ x, y, width }) => [[x + width / 2, y, x + width / 2, y]]);
  if (!world.shown.some(isWhollyInSight)) nudgeIntoSight(nearest, 0);
}

// Edges count as well as cards, since in a large tree one may follow an edge for longer than a window.
function panBy(x, y) {
  camera.x += x;
  camera.y += y;
  keepInSight((node) => {
    const { column, parent } = node, bend = column.start - GUTTER / 2;
    const end = node.open ? column.x + column.card : node.x + node.width / 2;
    if (!parent) return [[node.x + node.width / 2, node.y, end, node.y]];
    return [[bend, node.y, end, node.y], [bend, Math.min(node.y, parent.y), bend, Math.max(node.y, parent.y)]];
  }, Math.hypot(x, y));
}

// Changes the camera while what was at one point of the window goes to another.
function carry(from, change, to = from) {
  const x = (from.x - camera.x) / camera.zoomX, y = (from.y - camera.y) / camera.zoom;
  change();
  camera.x = to.x - camera.zoomX * x;
  camera.y = to.y - camera.zoom * y;
}

// Folds or unfolds while this card stays where it is on the screen, and the tree moves around it.
function holdStill(node, change) {
  const before = middleOf(node);
  change();
  const after = middleOf(node);
  camera.x += before.x - after.x;
  camera.y += before.y - after.y;
}

// Nearer than this, the widest card would not fit the window.
const greatestZoom = () => clamp(room(camera.width) / MAX_CARD, MAX_FITTING_ZOOM, MAX_ZOOM);

// About a point of the window or, with none, about the selected card.
function zoomBy(factor, point) {
  const anchor = !point && selected && isInSight(selected) ? selected : null;
  const least = Math.min(fittingZoom(), TEXT_ZOOM, camera.zoom);
  point ??= anchor ? middleOf(anchor) : { x: camera.width / 2, y: camera.height / 2 };
  carry(point, () => (camera.zoom = clamp(camera.zoom * factor, least, greatestZoom())));
  if (anchor) nudgeIntoSight(anchor);
  else keepACardInSight();
}

// A tree that was all in the window is fitted again. Otherwise the middle stays the middle.
function followWindow() {
  const anchor = selected && isInSight(selected) ? selected : null;
  const wasWhole = toX(0) >= 0 && toY(0) >= 0 && toX(world.width) <= camera.width && toY(world.height) <= camera.height;
  const change = () => {
    measureStage();
    camera.zoom = Math.min(camera.zoom, greatestZoom());
  };
  carry({ x: camera.width / 2, y: camera.height / 2 }, change, { x: stage.clientWidth / 2, y: stage.clientHeight / 2 });
  if (wasWhole && camera.zoom >= BUTTON_ZOOM) fitReadably(anchor ?? root);
  else if (wasWhole) fit();
  else if (anchor) nudgeIntoSight(anchor);
  else keepACardInSight();
}
