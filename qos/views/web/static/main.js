// Builds the buttons, then keeps the page in step with the run.

import { ask, askJson, byId, element, sleep, toast, untilVisible } from "./common.js";
import { listEvents } from "./events.js";
import { drawChart } from "./past.js";
import { sourcePoint, streamPictures } from "./picture.js";
import { addCorner, listRegions } from "./regions.js";
import { buildSettings, showSettings } from "./settings.js";

const POLL_MILLISECONDS = 400;

async function downloadSnapshot() {
  const response = await ask("snapshot");
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: response.headers.get("Content-Disposition").split("filename=")[1] }).click();
  URL.revokeObjectURL(href);
}

function buildButtons({ modes, controls }) {
  const perform = (name) => (name === "snapshot" ? downloadSnapshot() : ask(`control/${name}`, {}));
  for (const mode of modes) {
    byId("modes").append(element("button", { name: mode, onclick: () => ask("view", { mode, pixel: null }) }, mode));
  }
  for (const { name, key, label, help } of controls.filter(({ name }) => name !== "view")) {
    byId("controls").append(element("button", { name, title: `${help} (${key})`, onclick: () => perform(name) }, label));
  }
  addEventListener("keydown", (event) => {
    const key = event.key === " " ? "space" : event.key.toLowerCase();
    const control = controls.find((control) => control.key === key);
    const isTaken = event.target.matches(key === "space" ? "input, select, button, summary" : "input, select");
    if (!control || isTaken || byId("player").open || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    perform(control.name);
  });
}

function showState(state) {
  document.title = [state.phase, state.source, "qos-bgs"].filter(Boolean).join(" · ");
  for (const button of byId("modes").children) button.ariaPressed = button.name === state.mode;
  for (const button of byId("controls").children) button.ariaPressed = state.pressed[button.name] ?? null;
  showSettings(state);
  listRegions();
  drawChart(state.points);
  listEvents(state);
}

addEventListener("unhandledrejection", (event) => toast(event.reason.message, true));
byId("picture").onclick = (event) => addCorner(event) || ask("view", { pixel: sourcePoint(event)?.pixel ?? null });

streamPictures();
const form = await askJson("form");
buildButtons(form);
buildSettings(form);
for (;;) {
  await untilVisible();
  const state = await askJson("state").catch((error) => {
    // A plain Error is the server's own answer; the other kinds mean that it did not answer.
    byId("offline").textContent = error.name === "Error" ? error.message : "The run has ended or cannot be reached.";
  });
  byId("offline").hidden = Boolean(state);
  if (state) showState(state);
  await sleep(POLL_MILLISECONDS);
}
