// The state of the run in words, and the bar that seeks.

import { ask, byId, setText } from "./common.js";
import { steadied } from "./numbers.js";

const CALM = { Ready: "ready", Paused: "still", Frozen: "still", "Camera lost": "lost", Disconnected: "lost" };
const seeker = byId("seek");
let isSeeking = false;

function showPhase(phase, source) {
  setText("phase", phase);
  byId("phase").className = CALM[phase] ?? "";
  document.title = [phase, source, "qos-bgs"].filter(Boolean).join(" · ");
}

export function showStatus({ phase, method, source, recording, error, notice, span }) {
  showPhase(phase, source);
  setText("running", method);
  setText("source", source);
  setText("recording", recording && `Recording to ${recording}`);
  setText("error", error);
  setText("notice", notice);
  byId("offline").hidden = true;
  for (const node of document.querySelectorAll(".for-files")) node.hidden = !span;
  if (span) [seeker.min, seeker.max] = span;
}

export function showDisconnected(why) {
  showPhase("Disconnected");
  for (const id of ["recording", "error", "notice", "figures"]) setText(id, "");
  setText("offline", why);
  byId("offline").hidden = false;
}

byId("picture").addEventListener("drawn", ({ detail: { figures, progress, learned, position } }) => {
  setText("figures", figures);
  setText("progress", progress ?? "Waiting for the first frame…");
  Object.assign(byId("learned"), { hidden: learned == null, value: learned ?? 0 });
  if (!isSeeking && position != null) seeker.value = position;
});

steadied(seeker).classList.add("for-files");
seeker.oninput = () => (isSeeking = true);
seeker.onchange = () => ask("seek", { seconds: seeker.valueAsNumber }).finally(() => (isSeeking = false));
