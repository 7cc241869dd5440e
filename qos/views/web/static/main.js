// Builds the buttons, then keeps the page in step with the run.

import { ask, askJson, byId, element, sleep, toast, untilVisible } from "./common.js";
import { listEvents } from "./events.js";
import { drawChart } from "./past.js";
import { onTap, pointer, sourcePoint, streamPictures } from "./picture.js";
import { addCorner, showRegions } from "./regions.js";
import { buildSettings, changeCount, showSettings } from "./settings.js";
import { showDisconnected, showStatus } from "./status.js";

const POLL_MILLISECONDS = 300;
const KEY_NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", "=": "+" };
const TRANSPORT = ["restart", "earlier", "back", "pause", "step", "later"];
const ALWAYS = ["pause", "step"];

async function downloadSnapshot() {
  const response = await ask("snapshot");
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: response.headers.get("Content-Disposition").split("filename=")[1] }).click();
  URL.revokeObjectURL(href);
}

function perform(name, at = null) {
  if (name === "snapshot") return downloadSnapshot();
  if (name === "full_screen") return document.fullscreenElement ? document.exitFullscreen() : byId("stage").requestFullscreen();
  return ask(`control/${name}`, { pointer: at });
}

function isForTheFocus(key, target) {
  if (target.matches("[type=range]")) return key === "left" || key === "right";
  return target.matches(key === "space" ? "input, select, button, summary" : "input:not([type=checkbox]), select");
}

function buildButtons({ modes, controls }) {
  for (const mode of modes) {
    byId("modes").append(element("button", { name: mode, onclick: () => ask("view", { mode, pixel: null }) }, mode));
  }
  const button = ({ name, key, label, help }) => element("button", { name, title: `${help} (${key})`, onclick: () => perform(name) }, label);
  const isPossible = ({ name }) => name !== "view" && (name !== "full_screen" || document.fullscreenEnabled);
  byId("controls").append(...controls.filter((control) => isPossible(control) && !TRANSPORT.includes(control.name)).map(button));
  for (const name of TRANSPORT) {
    const node = button(controls.find((control) => control.name === name));
    node.classList.toggle("for-files", !ALWAYS.includes(name));
    byId("transport").append(node);
  }
  addEventListener("keydown", (event) => {
    const key = KEY_NAMES[event.key] ?? event.key.toLowerCase();
    const control = controls.find((control) => control.key === key);
    if (!control || isForTheFocus(key, event.target) || byId("player").open || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    perform(control.name, pointer());
  });
}

function showState(state, changesBefore) {
  showStatus(state);
  for (const button of byId("modes").children) button.ariaPressed = button.name === state.mode;
  for (const [name, isPressed] of Object.entries(state.pressed)) document.querySelector(`button[name=${name}]`).ariaPressed = isPressed;
  showSettings(state, changesBefore);
  showRegions();
  drawChart(state.points);
  listEvents(state);
}

addEventListener("unhandledrejection", (event) => (event.reason.isOffline ? event.preventDefault() : toast(event.reason.message, true)));
// What was clicked gives up the focus, or Space would press it again. The keyboard's own focus stays.
addEventListener("click", (event) => event.detail && event.target.closest("button, summary, [type=checkbox]")?.blur());
onTap((event) => addCorner(event) || ask("view", { pixel: sourcePoint(event)?.pixel ?? null }));

streamPictures();
for (let form; ; await sleep(POLL_MILLISECONDS)) {
  await untilVisible();
  const changesBefore = changeCount();
  const answer = await askJson(form ? "state" : "form").catch((error) => showDisconnected(error.message));
  if (answer && form) showState(answer, changesBefore);
  else if (answer) {
    buildButtons((form = answer));
    buildSettings(form);
  }
}
