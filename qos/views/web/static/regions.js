// Drawing, adjusting and removing polygons. Finished ones are settings, which the server draws into the picture.

import { byId, element } from "./common.js";
import { pagePoint, panelArea, sourcePoint } from "./picture.js";
import { change, valueOf } from "./settings.js";

const KINDS = ["include", "exclude"];
const SNAP_PIXELS = 12;
const sketch = byId("sketch");
const earlier = []; // the key and value that undo each change
let draft = null; // { kind, corners, panel, pointer }
let held = null; // { kind, index, corner, corners }, while a corner is dragged
let isAdjusting = false;
let listed = "";
let sketched = "";

const polygonsOf = (kind) => valueOf(`regions.${kind}`) ?? [];

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(sketch.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

async function set(kind, polygons) {
  const before = [`regions.${kind}`, polygonsOf(kind)];
  const isAccepted = await change(before[0], polygons);
  if (isAccepted) earlier.push(before);
  showRegions();
  return isAccepted;
}

function outline(corners, panel, more = []) {
  return shape("polygon", { points: [...corners, ...more].map((corner) => pagePoint(corner, panel)).join(" ") });
}

function marksOf(kind, polygon, index) {
  const isHeld = held?.kind === kind && held.index === index;
  const corners = isHeld ? held.corners : polygon;
  const [left, top, width, height] = panelArea(0);
  const isShown = ([x, y]) => x > left - 1 && x < left + width + 1 && y > top - 1 && y < top + height + 1;
  const places = corners.map((corner) => pagePoint(corner, 0));
  const [x, y] = places.filter(isShown).sort((a, b) => a[0] + a[1] - b[0] - b[1])[0] ?? [];
  const marks = x === undefined ? [] : [shape("text", { x: x + 8, y: y + 18, class: kind }, `${kind} ${index + 1}`)];
  if (isHeld) marks.push(outline(corners, 0));
  for (const [corner, [cx, cy]] of isAdjusting ? places.entries() : []) {
    const handle = shape("circle", { cx, cy, r: 7, class: "handle" });
    handle.onpointerdown = (event) => {
      held = { kind, index, corner, corners };
      sketch.setPointerCapture(event.pointerId);
    };
    if (isShown([cx, cy])) marks.push(handle);
  }
  return marks;
}

function drawSketch() {
  if (!panelArea(0)) return;
  const about = JSON.stringify([listed, draft, held, isAdjusting, panelArea(0), pagePoint([0, 0], 0), pagePoint([1, 1], 0)]);
  if (about === sketched) return;
  sketched = about;
  const marks = KINDS.flatMap((kind) => polygonsOf(kind).flatMap((polygon, index) => marksOf(kind, polygon, index)));
  if (draft?.corners.length) {
    marks.push(outline(draft.corners, draft.panel, draft.pointer ? [draft.pointer] : []));
    for (const [cx, cy] of draft.corners.map((corner) => pagePoint(corner, draft.panel))) marks.push(shape("circle", { cx, cy, r: 5 }));
  }
  sketch.replaceChildren(...marks);
}

function chipOf(kind, polygons, index) {
  // The second click of a double one would fall on the chip that has moved up.
  const onclick = (event) => event.detail > 1 || set(kind, polygons.toSpliced(index, 1));
  return element("button", { className: kind, title: "Remove this region", onclick }, `${kind} ${index + 1} ×`);
}

export function showRegions() {
  const regions = JSON.stringify(KINDS.map(polygonsOf));
  if (regions !== listed) {
    listed = regions;
    const chips = KINDS.flatMap((kind) => polygonsOf(kind).map((_, index) => chipOf(kind, polygonsOf(kind), index)));
    byId("region-list").replaceChildren(...chips);
    byId("adjust").disabled = !chips.length;
  }
  byId("region-tools").hidden = Boolean(draft);
  byId("region-drawing").hidden = !draft;
  byId("finish").disabled = !(draft?.corners.length >= 3);
  byId("undo-region").disabled = !earlier.length;
  byId("adjust").ariaPressed = isAdjusting;
  drawSketch();
}

function setDraft(next) {
  [draft, isAdjusting] = [next, false];
  showRegions();
}

// One that is refused stays, to be mended.
async function finish() {
  if (!(draft?.corners.length >= 3)) return;
  const finished = draft;
  setDraft(null);
  if (!(await set(finished.kind, [...polygonsOf(finished.kind), finished.corners]))) setDraft(finished);
}

// Returns whether the click was for a region.
export function addCorner(event) {
  if (!draft) return isAdjusting;
  const point = sourcePoint(event, 2 * SNAP_PIXELS);
  if (!point) return true;
  draft.panel ??= point.panel;
  const [x, y] = pagePoint(point.pixel, draft.panel);
  const isOn = (corner) => {
    const [cornerX, cornerY] = pagePoint(corner, draft.panel);
    return Math.hypot(cornerX - x, cornerY - y) < SNAP_PIXELS;
  };
  const { corners } = draft;
  if (corners.length >= 3 && (isOn(corners[0]) || (event.detail > 1 && isOn(corners.at(-1))))) finish();
  else corners.push(point.pixel);
  showRegions();
  return true;
}

for (const button of document.querySelectorAll("[data-draw]")) {
  button.onclick = () => setDraft({ kind: button.dataset.draw, corners: [] });
}
byId("finish").onclick = finish;
byId("cancel").onclick = () => setDraft(null);
byId("undo").onclick = () => setDraft({ ...draft, corners: draft.corners.slice(0, -1) });
byId("undo-region").onclick = (event) => event.detail > 1 || change(...earlier.pop()).then(showRegions);
byId("adjust").onclick = () => {
  isAdjusting = !isAdjusting;
  showRegions();
};
byId("picture").addEventListener("drawn", drawSketch);
byId("picture").addEventListener("pointermove", (event) => {
  if (draft) draft.pointer = sourcePoint(event, 2 * SNAP_PIXELS)?.pixel;
  drawSketch();
});
sketch.onpointermove = (event) => {
  if (held) held.corners = held.corners.with(held.corner, sourcePoint(event, Infinity, [0]).pixel);
  drawSketch();
};
sketch.onpointerup = sketch.onpointercancel = (event) => {
  const moved = held;
  held = null;
  if (moved && event.type === "pointerup") set(moved.kind, polygonsOf(moved.kind).with(moved.index, moved.corners));
};
addEventListener("keydown", (event) => {
  if (draft && event.key === "Enter" && event.target === document.body) finish();
  if (event.key === "Escape") setDraft(null);
});
