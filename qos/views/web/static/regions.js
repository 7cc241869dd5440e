// Drawing and removing polygons. Finished ones are settings, which the server draws into the picture.

import { byId, element } from "./common.js";
import { pagePoint, sourcePoint } from "./picture.js";
import { change, valueOf } from "./settings.js";

const SNAP_PIXELS = 12;
let draft = null; // { key, corners, panel }
let listed = "";

function sketch(pointer) {
  const place = (pixel) => pagePoint(pixel, draft.panel);
  const corners = draft?.corners.map(place) ?? [];
  const outline = pointer && corners.length ? [...corners, place(pointer)] : corners;
  byId("sketch").firstChild.setAttribute("points", outline.join(" "));
  byId("sketch").lastChild.replaceChildren(
    ...corners.map(([cx, cy]) => {
      const dot = document.createElementNS(byId("sketch").namespaceURI, "circle");
      for (const [name, value] of Object.entries({ cx, cy, r: 5 })) dot.setAttribute(name, value);
      return dot;
    }),
  );
  byId("region-tools").hidden = Boolean(draft);
  byId("region-drawing").hidden = !draft;
  byId("finish").disabled = corners.length < 3;
}

function setDraft(next) {
  draft = next;
  sketch();
}

async function finish() {
  if (!draft || draft.corners.length < 3) return;
  const { key, corners } = draft;
  setDraft(null);
  await change(key, [...valueOf(key), corners]);
  listRegions();
}

// Returns whether the click was for a region.
export function addCorner(event) {
  if (!draft) return false;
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
  sketch();
  return true;
}

export function listRegions() {
  const regions = ["include", "exclude"].map((kind) => [kind, valueOf(`regions.${kind}`)]);
  if (JSON.stringify(regions) === listed) return;
  listed = JSON.stringify(regions);
  const chips = regions.flatMap(([kind, polygons]) =>
    polygons.map((_, index) => {
      const onclick = () => change(`regions.${kind}`, polygons.toSpliced(index, 1)).then(listRegions);
      return element("button", { className: kind, title: "Remove this region", onclick }, `${kind} ${index + 1} ×`);
    }),
  );
  byId("region-list").replaceChildren(...chips);
}

for (const button of document.querySelectorAll("[data-draw]")) {
  button.onclick = () => setDraft({ key: `regions.${button.dataset.draw}`, corners: [] });
}
byId("finish").onclick = finish;
byId("cancel").onclick = () => setDraft(null);
byId("undo").onclick = () => setDraft({ ...draft, corners: draft.corners.slice(0, -1) });
byId("picture").onpointermove = (event) => draft && sketch(sourcePoint(event, 2 * SNAP_PIXELS)?.pixel);
addEventListener("keydown", (event) => {
  if (draft && event.key === "Enter" && event.target === document.body) finish();
  if (draft && event.key === "Escape") setDraft(null);
});
