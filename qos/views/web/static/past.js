// The chart of the last minutes.

import { byId } from "./common.js";

const SPANS = [20, 60, 120]; // seconds; the chart widens as the run goes on
const MARGIN = { left: 40, right: 44, top: 8, bottom: 20 };
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const percent = (share, digits = 0) => `${+(100 * share).toFixed(digits)}%`;

export function drawChart(points) {
  const canvas = byId("chart");
  const width = canvas.clientWidth - MARGIN.left - MARGIN.right;
  const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  Object.assign(canvas, { width: canvas.clientWidth * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(MARGIN.left, MARGIN.top);
  const span = SPANS.find((seconds) => seconds >= (points[0]?.[0] ?? 0)) ?? SPANS.at(-1);
  const visible = points.filter(([ago]) => ago <= span);
  const peak = Math.max(...visible.map((point) => point[2]));
  const top = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((share) => share >= peak) ?? 1;

  const write = (text, x, y, textAlign, ink) => {
    Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle", textAlign, fillStyle: colour(ink) });
    context.fillText(text, x, y);
  };
  for (const share of [0, 0.5, 1]) {
    const y = height * (1 - share);
    context.fillStyle = colour("line");
    context.fillRect(0, Math.round(y), width, 1);
    write(percent(share), -6, y, "right", "sky");
    write(percent(share * top, 1), width + 6, y, "left", "orange");
  }
  write(`${span} s ago`, 0, height + 13, "left", "muted");
  write("now", width, height + 13, "right", "muted");
  if (!visible.length) return;

  const trace = (column, full, ink) => {
    Object.assign(context, { strokeStyle: colour(ink), fillStyle: `${colour(ink)}38`, lineWidth: 2, lineJoin: "round" });
    context.beginPath();
    for (const point of visible) context.lineTo(width * (1 - point[0] / span), height * (1 - point[column] / full));
    context.stroke();
  };
  // The foreground is filled and the convergence is not, so that colour is not the only difference.
  trace(2, top, "orange");
  context.lineTo(width, height);
  context.lineTo(width * (1 - visible[0][0] / span), height);
  context.fill();
  trace(1, 1, "sky");
  byId("converged").textContent = `converged ${percent(visible.at(-1)[1])}`;
  byId("foreground").textContent = `foreground ${percent(visible.at(-1)[2], 1)}`;
}
