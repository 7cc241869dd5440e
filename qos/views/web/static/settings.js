// The controls, built from the schema that the server sends.

import { askJson, byId, element, setText, toast } from "./common.js";
import { numberInputs, steadied } from "./numbers.js";

const rows = new Map();
const methodSections = new Map();
const values = {};
const waiting = new Map(); // the newest value of each key that is still to be sent
let queue = Promise.resolve(true);
let changes = 0; // rises when one is asked for, and again when it is answered
let underWay = 0;
let isTyping = false;
let fileName;

export const valueOf = (key) => values[key];
export const changeCount = () => changes;

async function send(key) {
  if (!waiting.has(key)) return true;
  const row = rows.get(key);
  const value = waiting.get(key);
  waiting.delete(key);
  try {
    Object.assign(values, await askJson("settings", { [key]: value }));
    row?.problem.replaceChildren();
    return true;
  } catch (error) {
    if (row) row.problem.textContent = error.message;
    else toast(error.message, true);
    return false;
  } finally {
    if (!waiting.has(key)) row?.show(values[key]);
  }
}

// Changes go out one at a time, so that the last one made is the last one applied. Gives whether it was accepted.
export function change(key, value) {
  waiting.set(key, value);
  [changes, underWay, byId("save").disabled] = [changes + 1, underWay + 1, false];
  queue = queue.then(() => send(key)).finally(() => ([changes, underWay] = [changes + 1, underWay - 1]));
  return queue;
}

function inputsFor(control) {
  const { key, kind, choices } = control;
  if (kind === "int" || kind === "float") return numberInputs(control, (value) => change(key, value), () => values[key]);
  if (kind === "bool") return [element("input", { type: "checkbox", onchange: (event) => change(key, event.target.checked) })];
  if (kind === "choice") {
    const onchange = (event) => change(key, choices[event.target.selectedIndex]);
    return [element("select", { onchange }, ...choices.map((choice) => new Option(choice)))];
  }
  return [element("input", { type: "text", onchange: (event) => change(key, JSON.parse(event.target.value)) })];
}

function buildRow(control) {
  const { key, default: usual } = control;
  const inputs = inputsFor(control);
  Object.assign(inputs[0], { id: key, title: control.allowed });
  const label = element("label", { htmlFor: key }, key.split(".").pop());
  if (control.effect === "relearn") label.append(element("small", {}, "relearns"));
  const reset = element("button", { className: "reset", ariaLabel: `Reset ${key}`, onclick: () => change(key, usual) }, "Reset");
  const help = element("p", { className: "help" }, control.description, " ", element("span", {}, `Default: ${usual ?? "unset"}.`));
  const problem = element("p", { className: "problem", role: "alert" });
  const node = element("div", { className: "setting" }, label, reset, ...inputs, help, problem);
  if (inputs[1]) steadied(inputs[1]);
  const show = (value) => {
    reset.disabled = JSON.stringify(value) === JSON.stringify(usual);
    for (const input of inputs) {
      if (input.type === "checkbox") input.checked = value;
      else input.value = input.type === "text" ? JSON.stringify(value) : (value ?? "");
    }
  };
  rows.set(key, { node, problem, show });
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

// A state that was asked for before the latest change was answered may not have it yet.
export function showSettings({ values: running, unsaved, methods, compared }, changesBefore) {
  if (underWay || changes !== changesBefore) return;
  for (const [key, value] of Object.entries(running)) {
    // Only a new value is written into its control, so that typing and dragging are not disturbed.
    if (JSON.stringify(value) !== JSON.stringify(values[key])) {
      values[key] = value;
      rows.get(key)?.show(value);
    }
    rows.get(key)?.node.classList.toggle("unsaved", unsaved.includes(key));
  }
  if (rows.has(compared)) rows.get(compared).node.inert = true;
  for (const [name, section] of methodSections) section.hidden = name !== values.method && !methods?.includes(name);
  byId("save").disabled = !unsaved.length && !isTyping;
  setText("unsaved", unsaved.length ? `${unsaved.length} not in ${fileName}` : "");
}

// A box sends its value only when it is left, which may be by a click on Save.
byId("settings").addEventListener("input", (event) => {
  isTyping = event.target === document.activeElement && event.target.matches("[type=number], [type=text]");
  byId("save").disabled = false;
});
for (const kind of ["change", "focusout"]) byId("settings").addEventListener(kind, () => (isTyping = false));

byId("save").onclick = async () => {
  document.activeElement.blur();
  await queue;
  const { saved } = await askJson("save", {});
  const refused = [...rows].filter(([, row]) => row.problem.textContent).map(([key]) => key);
  const done = saved.length ? `Saved ${saved.join(", ")} to ${fileName}` : "Nothing to save";
  toast(refused.length ? `${done}. The last value for ${refused.join(", ")} was refused.` : done, refused.length > 0);
};
