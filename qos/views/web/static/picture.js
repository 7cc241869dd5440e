// The live picture. Asking for each frame, rather than being sent a stream, means that none queue up.

import { ask, byId, clamp, element, latestOnly, sleep, untilVisible } from "./common.js";

const DRAG_PIXELS = 6;
const canvas = byId("picture");
const context = canvas.getContext("2d", { alpha: false });
const moveTo = latestOnly((centre) => ask("view", { centre }));
let shown = { version: -1, panels: [], crop: [0, 0, 1, 1] };
let hovering = null;
let drag = null; // { start, centre, hasMoved }

function room() {
  const width = clamp(canvas.clientWidth, 240, 2560);
  // On a phone the picture stays in sight, and must leave room for the settings below it.
  const onPhone = (shown.hasCharts ? 0.7 : 0.38) * innerHeight;
  const free = document.fullscreenElement ? innerHeight - 110 : innerWidth < 900 ? onPhone : innerHeight - 290;
  // Sharp on dense screens, but never much more than 1080p to draw and encode.
  const zoom = clamp(Math.min(devicePixelRatio, 2000 / width), 1, 2).toFixed(2);
  return { width, height: Math.round(clamp(free, 240, 1600)), zoom };
}

function showCaptions(captions) {
  const nodes = captions.map(({ rect: [x, y, width], mode, title, hint, caveat }) => {
    const legend = mode === "convergence" ? "dark is learning, bright has converged" : "";
    const node = element("div", {}, element("b", {}, title), element("small", {}, hint || legend), element("mark", {}, caveat));
    Object.assign(node.style, { left: `${x}px`, top: `${y}px`, width: `${width}px` });
    return node;
  });
  byId("captions").replaceChildren(...nodes);
}

async function draw(response) {
  const about = JSON.parse(response.headers.get("X-Frame"));
  const bitmap = await createImageBitmap(await response.blob());
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  }
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  if (JSON.stringify(about.captions) !== JSON.stringify(shown.captions)) showCaptions(about.captions);
  shown = about;
  canvas.dataset.number = about.number ?? "";
  canvas.classList.toggle("zoomed", about.isZoomed);
  canvas.dispatchEvent(new CustomEvent("drawn", { detail: about }));
}

export async function streamPictures() {
  for (;;) {
    await untilVisible();
    try {
      const response = await ask(`frame?${new URLSearchParams({ after: shown.version, ...room() })}`);
      if (response.status === 200) await draw(response);
    } catch {
      await sleep(1000);
    }
  }
}

// A panel's left, top, width and height in CSS pixels.
export const panelArea = (panel) => (shown.panels[panel] ?? shown.panels[0])?.map((at) => (at * canvas.clientWidth) / canvas.width);

// The source pixel under a pointer, and the panel that it is in; null beside the panels.
// Within `slack` pixels of a panel counts as its edge, so that regions can reach the border.
export function sourcePoint(event, slack = 0, panels = [...shown.panels.keys()]) {
  const bounds = canvas.getBoundingClientRect();
  const point = [event.clientX - bounds.left, event.clientY - bounds.top];
  for (const reach of [0, slack]) {
    for (const panel of panels) {
      const area = panelArea(panel);
      if (point.every((at, axis) => at >= area[axis] - reach && at < area[axis] + area[axis + 2] + reach)) {
        const share = (at, axis) => clamp((at - area[axis]) / area[axis + 2], 0, 1);
        return { panel, pixel: point.map((at, axis) => Math.round(shown.crop[axis] + share(at, axis) * shown.crop[axis + 2])) };
      }
    }
  }
  return null;
}

// Where a source pixel is on the canvas, in CSS pixels.
export function pagePoint(pixel, panel) {
  const area = panelArea(panel);
  return pixel.map((at, axis) => area[axis] + ((at - shown.crop[axis]) / shown.crop[axis + 2]) * area[axis + 2]);
}

export const pointer = () => (hovering && sourcePoint(hovering)?.pixel) ?? null;

// A click that does not end a drag.
export const onTap = (handle) => (canvas.onclick = (event) => drag?.hasMoved || handle(event));

canvas.onpointerdown = (event) => {
  const centre = [0, 1].map((axis) => shown.crop[axis] + shown.crop[axis + 2] / 2);
  drag = shown.isZoomed ? { start: [event.clientX, event.clientY], centre, hasMoved: false } : null;
};
canvas.onpointerleave = () => (hovering = null);
canvas.addEventListener("pointermove", (event) => {
  hovering = event;
  if (!drag || !event.buttons) return;
  const way = [drag.start[0] - event.clientX, drag.start[1] - event.clientY];
  drag.hasMoved ||= Math.hypot(...way) > DRAG_PIXELS;
  const moved = (at, axis) => Math.max(at + (way[axis] * shown.crop[axis + 2]) / panelArea(0)[axis + 2], 0);
  if (drag.hasMoved) moveTo(drag.centre.map(moved));
});
