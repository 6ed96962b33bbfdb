// Mouse, touch and keyboard, and the first view.

const DRAG_PIXELS = 4; // a pointer that moves less than this has clicked
const SMALL_TREE_LEAVES = 20; // such a tree opens whole, even if its text is then a little small
const pointers = new Map();
let travel = 0;
let matches = [], matchAt = 0;

// The card stays where it is on the screen while the tree moves around it.
function toggle(node) {
  if (!node.children.length) return;
  const { x, y } = node;
  node.open = !node.open;
  layOut();
  camera.x -= camera.zoom * (node.x - x);
  camera.y -= camera.zoom * (node.y - y);
  if (node.open) {
    const end = Math.max(...node.children.slice(0, 100).map((child) => child.x + child.width)) + TOGGLE_ROOM / 2;
    camera.x = Math.min(camera.x, stage.clientWidth - camera.zoom * end);
  }
  if (selected && !selected.isShown) select(node);
  render();
}

function goTo(node) {
  if (!node) return;
  if (!node.isShown) {
    reveal(node);
    layOut();
  }
  select(node);
}

function showMatch(at) {
  matchAt = matches.length ? (at + matches.length) % matches.length : 0;
  const none = byId("search").value.trim() ? "No match" : "";
  byId("found").textContent = matches.length ? `${amount(matchAt + 1)} of ${amount(matches.length)}` : none;
  if (matches.length) goTo(matches[matchAt]);
  else render();
}

function reset() {
  select(null);
  const isSmall = root.nLeaves <= SMALL_TREE_LEAVES;
  if (isSmall) unfoldAll();
  if (!isSmall || fittingZoom() < LEAST_FIRST_ZOOM) foldToFit(() => fittingZoom() >= READABLE_ZOOM);
  fitReadably();
}

function onStage(event) {
  const box = stage.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

stage.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  if (!pointers.size) travel = 0;
  pointers.set(event.pointerId, onStage(event));
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
addEventListener("pointermove", (event) => {
  if (!event.buttons) pointers.delete(event.pointerId); // released outside the frame
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = onStage(event), other = [...pointers.values()].find((point) => point !== before);
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  pointers.set(event.pointerId, now);
  travel += distance(now, before);
  if (travel > DRAG_PIXELS) stage.setPointerCapture(event.pointerId);
  if (other) return zoomBy(distance(now, other) / (distance(before, other) || 1), other.x, other.y);
  camera.x += now.x - before.x;
  camera.y += now.y - before.y;
  renderSoon();
});

stage.addEventListener("click", (event) => {
  if (travel > DRAG_PIXELS) return;
  const node = event.target.closest(".node")?.node, { x, y } = onStage(event);
  if (node) (event.target.closest(".toggle") ? toggle : select)(node);
  else if (camera.zoom < TEXT_ZOOM) zoomBy(Math.min(8, READABLE_ZOOM / camera.zoom), x, y);
});

stage.addEventListener("wheel", (event) => {
  const isPinch = event.ctrlKey || event.metaKey;
  if (window !== window.top && !isPinch) return; // a notebook keeps its scrolling
  event.preventDefault();
  const { x, y } = onStage(event), unit = event.deltaMode ? 30 : 1;
  camera.x -= unit * event.deltaX;
  zoomBy(Math.exp(-Math.max(-0.4, Math.min(unit * event.deltaY * (isPinch ? 0.01 : 0.002), 0.4))), x, y);
}, { passive: false });

stage.addEventListener("keydown", (event) => {
  const node = selected ?? root, at = world.shown.indexOf(node);
  const sameDepth = (other) => other.depth === node.depth;
  const action = {
    ArrowLeft: () => goTo(node.parent ?? root),
    ArrowRight: () => goTo(selected ? node.children[0] : root),
    ArrowUp: () => goTo(world.shown.slice(0, at).findLast(sameDepth) ?? node),
    ArrowDown: () => goTo(world.shown.slice(at + 1).find(sameDepth) ?? node),
    Enter: () => toggle(node),
    Escape: () => select(null),
    "+": () => zoomBy(1.4),
    "-": () => zoomBy(1 / 1.4),
    "/": () => byId("search").focus(),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

byId("search").addEventListener("input", (event) => {
  matches = search(event.target.value);
  showMatch(0);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) showMatch(matchAt + (event.shiftKey ? -1 : 1));
});
byId("next").onclick = () => showMatch(matchAt + 1);
byId("previous").onclick = () => showMatch(matchAt - 1);
byId("unfold").onclick = () => {
  unfoldAll();
  fit();
};
byId("reset").onclick = reset;
byId("fit").onclick = fit;
byId("zoom-in").onclick = () => zoomBy(1.4);
byId("zoom-out").onclick = () => zoomBy(1 / 1.4);

showSummary();
layOut();
reset();
let hadRoom = stage.clientHeight > 0; // a notebook may build its frames out of sight
new ResizeObserver(() => {
  if (hadRoom) render();
  else reset();
  hadRoom ||= stage.clientHeight > 0;
}).observe(stage);
