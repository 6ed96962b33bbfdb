// Mouse, touch and keyboard, and the first view.

const DRAG_PIXELS = 4; // a pointer that moves less than this has clicked
const ZOOM_STEP = 1.4;
const SMALL_TREE_LEAVES = 20; // such a tree opens whole, even if its text is then a little small
const searchBox = byId("search");
const pointers = new Map();
let travel = 0;
let found = { query: "", matches: [], at: 0, opened: [] };
let isUntouched = true; // until then, the first view is made afresh for each size of the window

function toggle(node) {
  found.opened = [];
  select(node);
  if (camera.zoom < BUTTON_ZOOM || !isInSight(node)) bringIntoSight(node);
  if (!node.children.length) return;
  node.open = !node.open;
  holdStill(node, layOut);
  if (node.open) {
    const { column } = node.children[0];
    camera.x = Math.min(camera.x, camera.width - camera.zoom * (column.x + column.card + TOGGLE_ROOM / 2));
  }
  nudgeIntoSight(node, 0);
}

// Returns the nodes that had to be unfolded.
function goTo(node, withDetails = panel.followsSelection) {
  const opened = reveal(node);
  if (opened.length) holdStill(opened.at(-1), layOut);
  select(node, withDetails);
  bringIntoSight(node);
  return opened;
}

function showMatch(at) {
  const { matches, query } = found;
  found.at = matches.length ? (at + matches.length) % matches.length : 0;
  const none = query ? "No match" : "";
  byId("found").textContent = matches.length ? `${amount(found.at + 1)} of ${amount(matches.length)}` : none;
  if (!matches.length) return;
  found.opened = found.opened.concat(goTo(matches[found.at]));
  makeRoomForLabel(selected);
}

// Does the search that the box holds, if that is a new one. A browser may fill the box without any event, as on Back.
function searchAnew() {
  const query = searchBox.value.trim();
  if (query === found.query) return false;
  isUntouched = false;
  const { opened } = found;
  found = { query, matches: search(query), at: 0, opened: query ? opened : [] };
  if (found.matches.length) { // or each letter that is typed would leave another part of the tree unfolded
    for (const node of found.opened.splice(0)) node.open = false;
    holdStill(root, layOut);
  }
  showMatch(0);
  return true;
}

function stepThroughMatches(step) {
  if (!searchAnew()) showMatch(found.at + step);
}

function showFirstView() {
  const first = outcomes[0] ?? root, isSmall = root.nLeaves <= SMALL_TREE_LEAVES;
  select(outcomes[0] ?? null);
  if (isSmall) unfoldAll();
  if (!isSmall || fittingZoom() < BUTTON_ZOOM) foldToFit(() => fittingZoom() >= READABLE_ZOOM);
  if (reveal(first).length) layOut();
  fitReadably(first);
}

function reset() {
  searchBox.value = "";
  searchAnew();
  showPanel({ hasRow: Boolean(data.row), hasDetails: false, followsSelection: true });
  showFirstView();
  isUntouched = true;
}

function onStage(event) {
  const box = stage.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

// Every event ends by drawing what it changed. One that comes many times a second waits for the next frame.
function on(target, type, action, draw = render) {
  target.addEventListener(type, (event) => {
    if (action(event) !== false) draw();
  }, { passive: false });
}

for (const type of ["pointerdown", "click", "keydown"]) addEventListener(type, () => (isUntouched = false), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
stage.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  if (!pointers.size) travel = 0;
  pointers.set(event.pointerId, onStage(event));
});

on(window, "pointermove", (event) => {
  if (!event.buttons) pointers.delete(event.pointerId); // released outside the frame
  const before = pointers.get(event.pointerId);
  if (!before) return false;
  const now = onStage(event), other = [...pointers.values()].find((point) => point !== before);
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  pointers.set(event.pointerId, now);
  travel += distance(now, before);
  if (travel > DRAG_PIXELS) stage.setPointerCapture(event.pointerId);
  if (other) zoomBy(distance(now, other) / (distance(before, other) || 1), other);
  else panBy(now.x - before.x, now.y - before.y);
}, renderSoon);

on(stage, "click", (event) => {
  stage.focus({ preventScroll: true }); // not the fold button, which goes when its card leaves the window
  if (travel > DRAG_PIXELS && event.detail) return;
  const node = event.target.closest(".node")?.node;
  if (node && event.target.closest(".toggle")) toggle(node);
  else if (node) goTo(node, true);
  else if (camera.zoom < BUTTON_ZOOM) zoomBy(Math.min(8, READABLE_ZOOM / camera.zoom), onStage(event));
});

on(stage, "wheel", (event) => {
  const isPinch = event.ctrlKey || event.metaKey;
  if (window !== window.top && !isPinch) return false; // a notebook keeps its scrolling
  event.preventDefault();
  isUntouched = false;
  const unit = event.deltaMode ? 30 : 1;
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) panBy(-unit * event.deltaX, 0);
  else zoomBy(Math.exp(-clamp(unit * event.deltaY * (isPinch ? 0.01 : 0.002), -0.4, 0.4)), onStage(event));
}, renderSoon);

function keyAction(key) {
  const node = selected ?? root, at = world.shown.indexOf(node);
  const sameDepth = (other) => other.depth === node.depth;
  return {
    ArrowLeft: () => goTo(node.parent ?? root),
    ArrowRight: () => goTo(selected?.children[0] ?? node),
    ArrowUp: () => goTo(world.shown.slice(0, at).findLast(sameDepth) ?? node),
    ArrowDown: () => goTo(world.shown.slice(at + 1).find(sameDepth) ?? node),
    Home: () => goTo(root),
    Enter: () => (selected ? toggle(node) : goTo(root)),
    " ": () => goTo(node, true),
    Escape: () => (panel.hasDetails || panel.hasRow ? closePanel() : select(null)),
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    "/": () => {
      searchBox.focus();
      searchBox.select();
    },
  }[key];
}

// The keys work wherever the focus is, unless what has the focus needs them.
on(document, "keydown", (event) => {
  const { key, target } = event, action = keyAction(key);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return false;
  if (target === searchBox) {
    if (key === "Enter") return stepThroughMatches(event.shiftKey ? -1 : 1);
    if (key !== "Escape") return false;
    event.preventDefault();
    return stage.focus();
  }
  const presses = ["Enter", " "].includes(key) && target.closest("header, aside button, footer");
  const scrolls = ["ArrowUp", "ArrowDown", "Home", " "].includes(key) && target.closest("aside, footer");
  if (!action || presses || scrolls) return false;
  event.preventDefault();
  stage.focus({ preventScroll: true });
  action();
});

on(searchBox, "input", () => void searchAnew());
on(window, "pageshow", () => void searchAnew());
on(byId("panel"), "click", (event) => {
  const node = event.target.closest(".link")?.node;
  if (node) goTo(node, panel.hasDetails);
});
for (const [id, action] of Object.entries({
  next: () => stepThroughMatches(1),
  previous: () => stepThroughMatches(-1),
  unfold: () => {
    found.opened = [];
    unfoldAll();
    fit();
  },
  reset,
  fit,
  "zoom-in": () => zoomBy(ZOOM_STEP),
  "zoom-out": () => zoomBy(1 / ZOOM_STEP),
  "show-row": () => {
    showPanel({ hasRow: panel.hasDetails || !panel.hasRow, hasDetails: false });
    if (panel.hasRow) goTo(outcomes[0], false);
  },
  close: () => {
    closePanel();
    stage.focus({ preventScroll: true });
  },
})) on(byId(id), "click", action);
for (const query of ["(forced-colors: active)", "(prefers-color-scheme: dark)"]) on(matchMedia(query), "change", readPalette);

showSummary();
readPalette();
layOut();
showPanel({ hasRow: Boolean(data.row) });
showFirstView();
render();
new ResizeObserver(() => {
  const { clientWidth: width, clientHeight: height } = stage;
  // A notebook builds its frames out of sight, and hides them again when they scroll away.
  if (!width || !height || (width === camera.width && height === camera.height)) return;
  if (isUntouched || !camera.height) {
    measureStage();
    showFirstView();
  } else followWindow();
  render();
}).observe(stage);
