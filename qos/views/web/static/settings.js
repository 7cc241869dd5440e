// The controls, built from the schema that the server sends.

import { askJson, byId, element, toast } from "./common.js";

const SETTLE_MILLISECONDS = 1500; // for a change to reach the runner and come back
const rows = new Map();
const methodSections = new Map();
const changedAt = new Map();
const values = {};
let queue = Promise.resolve();
let fileName;

export const valueOf = (key) => values[key];

// Changes go out one at a time, so that the last one made is the last one applied.
export function change(key, value) {
  const problem = rows.get(key)?.problem;
  changedAt.set(key, performance.now());
  queue = queue.then(async () => {
    try {
      Object.assign(values, await askJson("settings", { [key]: value }));
      changedAt.set(key, performance.now());
      problem?.replaceChildren();
    } catch (error) {
      if (problem) problem.textContent = error.message;
      else toast(error.message, true);
    }
    rows.get(key)?.show(values[key]);
  });
  return queue;
}

function numberInputs({ key, kind, minimum, maximum, nullable, isOdd, default: usual }) {
  const limits = { min: minimum ?? "", max: maximum ?? "", step: kind === "int" ? 1 : "any" };
  const box = element("input", { type: "number", placeholder: nullable ? "unset" : "", ...limits });
  box.onchange = () => change(key, box.value === "" ? null : box.valueAsNumber);
  if (minimum === null || maximum === null || usual === null || key === "seed") return [box];
  // Some limits are far beyond use; the box still reaches them.
  const max = Math.min(maximum, Math.max(5 * (usual || 20), kind === "int" ? 15 : 0));
  const step = kind === "int" ? 1 : 10 ** Math.floor(Math.log10((max - minimum) / 50));
  const slider = element("input", { type: "range", min: minimum, max, step, ariaLabel: `${key} slider` });
  slider.oninput = () => {
    const value = slider.valueAsNumber;
    box.value = isOdd && value ? value | 1 : value;
  };
  slider.onchange = box.onchange;
  return [box, slider];
}

function inputsFor(control) {
  const { key, kind, choices } = control;
  if (kind === "int" || kind === "float") return numberInputs(control);
  if (kind === "bool") return [element("input", { type: "checkbox", onchange: (event) => change(key, event.target.checked) })];
  if (kind === "choice") {
    const onchange = (event) => change(key, choices[event.target.selectedIndex]);
    return [element("select", { onchange }, ...choices.map((choice) => new Option(choice)))];
  }
  return [element("input", { type: "text", onchange: (event) => change(key, JSON.parse(event.target.value)) })];
}

function buildRow(control) {
  const inputs = inputsFor(control);
  inputs[0].id = control.key;
  inputs[0].title = `${control.allowed}; default ${JSON.stringify(control.default)}`;
  const label = element("label", { htmlFor: control.key }, control.key.split(".").pop());
  if (control.effect === "relearn") label.append(element("small", {}, "relearns"));
  const help = element("p", { className: "help" }, control.description);
  const problem = element("p", { className: "problem", role: "alert" });
  const node = element("div", { className: "setting" }, label, ...inputs, help, problem);
  const show = (value) => {
    for (const input of inputs) {
      if (input.type === "checkbox") input.checked = value;
      else input.value = input.type === "text" ? JSON.stringify(value) : (value ?? "");
    }
  };
  rows.set(control.key, { node, problem, show });
  return node;
}

export function buildSettings({ sections, file }) {
  fileName = file;
  for (const { name, help, isMethod, controls } of sections.filter(({ name }) => name !== "regions")) {
    const summary = element("summary", {}, name || "general");
    const intro = help ? [element("p", { className: "help" }, help)] : [];
    const section = element("details", { id: `section-${name}`, open: isMethod || !name }, summary, ...intro, ...controls.map(buildRow));
    if (isMethod) methodSections.set(name, section);
    byId("settings").append(section);
  }
}

export function showSettings({ values: running, unsaved }) {
  for (const [key, value] of Object.entries(running)) {
    const isSettling = performance.now() - changedAt.get(key) < SETTLE_MILLISECONDS;
    // Only a new value is written into its control, so that typing and dragging are not disturbed.
    if (!isSettling && JSON.stringify(value) !== JSON.stringify(values[key])) {
      values[key] = value;
      rows.get(key)?.show(value);
    }
    rows.get(key)?.node.classList.toggle("unsaved", unsaved.includes(key));
  }
  for (const [name, section] of methodSections) section.hidden = name !== values.method;
  byId("save").disabled = !unsaved.length;
  byId("unsaved").textContent = unsaved.length ? `${unsaved.length} not in ${fileName}` : "";
}

byId("save").onclick = async () => {
  await queue;
  const { saved } = await askJson("save", {});
  toast(saved.length ? `Saved ${saved.join(", ")} to ${fileName}` : "Nothing to save");
};
