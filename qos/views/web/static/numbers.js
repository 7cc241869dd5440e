// The box and the slider of a setting that is a number.

import { clamp, element } from "./common.js";

const DRAG_PIXELS = 8;
const powerOfTen = (size) => 10 ** Math.floor(Math.log10(size));
const tidy = (number) => Number(number.toPrecision(12));

// Under a finger, only a sideways drag moves it. Left to itself, it would follow a scroll that starts on it.
export function steadied(slider) {
  const grip = element("div", { className: "grip" });
  let start = null;
  let isDragging = false;
  slider.replaceWith(grip);
  grip.append(slider);
  grip.onpointerdown = (event) => {
    start = event.target === grip ? event : null;
    isDragging = Boolean(start) && event.pointerType === "mouse";
    grip.onpointermove(event);
  };
  grip.onpointermove = (event) => {
    if (!start || !event.buttons || slider.disabled) return;
    const [across, down] = [Math.abs(event.clientX - start.clientX), Math.abs(event.clientY - start.clientY)];
    isDragging ||= across > DRAG_PIXELS && across > 2 * down;
    if (!isDragging) return;
    grip.setPointerCapture(event.pointerId);
    const { left, width } = slider.getBoundingClientRect();
    slider.value = +slider.min + ((event.clientX - left) / width) * (slider.max - slider.min);
    slider.dispatchEvent(new Event("input"));
  };
  grip.onpointerup = grip.onpointercancel = () => {
    if (isDragging) slider.dispatchEvent(new Event("change"));
    [start, isDragging] = [null, false];
  };
  return grip;
}

// `set` takes each value that is chosen, and `now` gives the present one.
export function numberInputs({ key, kind, effect, minimum, maximum, nullable, isOdd, default: usual }, set, now) {
  const step = kind === "int" ? 1 : powerOfTen((usual || 1) / 10);
  const min = minimum === null ? "" : tidy(Math.floor(tidy(minimum / step)) * step); // arrows count their steps from it
  const box = element("input", { type: "number", placeholder: nullable ? "unset" : "", min, max: maximum ?? "", step });
  let before = null; // the value that an arrow has given, while it is on its way
  box.oninput = (event) => {
    if (event.inputType && event.inputType !== "insertReplacementText") return; // typed, not stepped
    const value = box.valueAsNumber;
    const odd = isOdd && value && value % 2 === 0 ? value + Math.sign(value - (before ?? now())) : value;
    box.value = before = clamp(odd, minimum ?? -Infinity, maximum ?? Infinity);
  };
  box.onchange = () => set(box.value === "" ? null : box.valueAsNumber).then(() => (before = null));
  if (minimum === null || maximum === null || usual === null || key === "seed") return [box];
  // Some limits are far beyond use; the box still reaches them.
  const max = Math.min(maximum, Math.max(5 * (usual || 20), kind === "int" ? 15 : 0));
  const fine = kind === "int" ? 1 : powerOfTen((max - minimum) / 50);
  const slider = element("input", { type: "range", min: minimum, max, step: fine, ariaLabel: `${key} slider` });
  slider.oninput = () => {
    const value = slider.valueAsNumber;
    box.value = isOdd && value ? value | 1 : value;
    if (effect === "live") set(box.valueAsNumber);
  };
  slider.onchange = box.onchange;
  return [box, slider];
}
