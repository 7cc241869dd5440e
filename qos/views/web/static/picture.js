// The live picture. Asking for each frame, rather than being sent a stream, means that none queue up.

import { ask, byId, sleep, untilVisible } from "./common.js";

const canvas = byId("picture");
const context = canvas.getContext("2d", { alpha: false });
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
let shown = { version: -1, panels: [], sourceSize: [1, 1] };

function room() {
  const width = clamp(canvas.clientWidth, 240, 2560);
  const height = clamp(innerWidth < 900 ? innerHeight - 140 : innerHeight - 200, 360, 1600);
  // Sharp on dense screens, but never much more than 1080p to draw and encode.
  const zoom = clamp(Math.min(devicePixelRatio, 2000 / width), 1, 2).toFixed(2);
  return { width, height, zoom };
}

async function draw(response) {
  const about = JSON.parse(response.headers.get("X-Frame"));
  const bitmap = await createImageBitmap(await response.blob());
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  }
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  shown = about;
  canvas.dataset.number = about.number ?? "";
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

// The source pixel under a pointer, and the panel that it is in; null beside the panels.
// Within `slack` pixels of a panel counts as its edge, so that regions can reach the border.
export function sourcePoint(event, slack = 0) {
  const bounds = canvas.getBoundingClientRect();
  const zoom = canvas.width / bounds.width;
  const point = [(event.clientX - bounds.left) * zoom, (event.clientY - bounds.top) * zoom];
  for (const reach of [0, slack * zoom]) {
    for (const [panel, area] of shown.panels.entries()) {
      if (point.every((at, axis) => at >= area[axis] - reach && at < area[axis] + area[axis + 2] + reach)) {
        const share = (at, axis) => clamp((at - area[axis]) / area[axis + 2], 0, 1);
        return { panel, pixel: point.map((at, axis) => Math.round(share(at, axis) * shown.sourceSize[axis])) };
      }
    }
  }
  return null;
}

// Where a source pixel is on the canvas, in CSS pixels.
export function pagePoint(pixel, panel) {
  const area = shown.panels[panel] ?? shown.panels[0];
  const zoom = canvas.width / canvas.clientWidth;
  return pixel.map((at, axis) => (area[axis] + (at / shown.sourceSize[axis]) * area[axis + 2]) / zoom);
}
