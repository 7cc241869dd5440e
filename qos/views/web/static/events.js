// The list of events, and the dialog that shows one.

import { askJson, byId, element, sleep } from "./common.js";

const NAMES = { motion: "Motion", scene_change: "Scene change", gap: "Gap" };
const POLL_MILLISECONDS = 500;
const rows = new Map();
const video = byId("clip");
let makesClips = false;
let opened = null; // new each time that the dialog opens, which ends the loop of the time before

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const pad = (number, digits) => String(number).padStart(digits, "0");
  const minutes = Math.floor(tenths / 600);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60, 2)}`;
  return `${lead}:${pad(((tenths % 600) / 10).toFixed(1), 4)}`;
}

function timeOfDay(utc) {
  const date = new Date(utc);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle: "medium", dateStyle: isToday ? undefined : "medium" });
}

// The query makes the browser fetch it again when a better frame has come.
const pictureOf = (event) => `events/${event.id}/picture?frame=${event.best_frame}`;

function buildRow({ kind, id, utc }) {
  const row = { time: element("time", { dateTime: utc }), detail: element("small") };
  const words = element("span", {}, row.time, ` ${NAMES[kind]}`, row.detail);
  if (kind === "motion") row.picture = element("img", { alt: "", loading: "lazy" });
  const body = row.picture ? element("button", { onclick: () => open(row) }, row.picture, words) : element("div", {}, words);
  row.node = element("li", {}, body);
  row.node.dataset.id = id;
  return row;
}

function showRow(row, event, isLive) {
  const seconds = event.end - event.start;
  const length = seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds);
  const place = isLive ? "" : ` · ${clock(event.start)} in the file`;
  row.event = event;
  row.time.textContent = timeOfDay(event.utc);
  row.detail.textContent = `${event.isOngoing ? "Under way for " : ""}${length}${place}`;
  row.node.className = event.isOngoing ? "ongoing" : "";
  if (row.picture) showPicture(row.picture, event);
}

function showPicture(image, event) {
  if (image.getAttribute("src") !== pictureOf(event)) image.src = pictureOf(event);
}

// Rows are kept rather than built anew, so that pictures, focus and scrolling stay.
export function listEvents(state) {
  makesClips = state.makesClips;
  for (const [id, row] of rows) {
    if (!state.events.some((event) => event.id === id)) {
      row.node.remove();
      rows.delete(id);
    }
  }
  state.events.forEach((event, index) => {
    if (!rows.has(event.id)) rows.set(event.id, buildRow(event));
    const row = rows.get(event.id);
    showRow(row, event, state.live);
    const next = byId("events").children[index] ?? null;
    if (next !== row.node) byId("events").insertBefore(row.node, next);
  });
}

const note = (text) => (byId("player-note").textContent = text);

function showVideo(isShown) {
  video.hidden = !isShown;
  byId("still").hidden = isShown;
}

function play([first, ...rest]) {
  showVideo(true);
  video.onerror = cannotPlay;
  video.src = first;
  video.onended = () => rest.length && play(rest);
}

// The query keeps the browser from taking a file that has grown for the one that it has seen.
function playSoFar(link) {
  play([`${link}?at=${Date.now()}`]);
  video.onerror = () => showVideo(false);
}

function cannotPlay() {
  showVideo(false);
  note("This browser cannot play the clip. Download it instead.");
}

// It shows the picture until the clip is complete.
async function open(row) {
  const own = (opened = Symbol());
  const picture = element("img", { alt: "The event's best frame" });
  byId("player-title").textContent = `Motion at ${timeOfDay(row.event.utc)}`;
  byId("still").replaceChildren(picture);
  byId("downloads").replaceChildren();
  byId("so-far").hidden = true;
  showVideo(false);
  note(makesClips ? "" : "Set clips.path to get a video of each event.");
  byId("player").showModal();
  for (; opened === own; await sleep(POLL_MILLISECONDS)) {
    const { id, isOngoing } = row.event;
    showPicture(picture, row.event);
    if (!makesClips) continue;
    const parts = await askJson(`events/${id}/clips`);
    if (opened !== own) return;
    const links = parts.map(({ name }) => `events/${id}/clips/${name}`);
    const label = (index) => (parts.length > 1 ? `Part ${index + 1}` : "Download");
    if (byId("downloads").children.length !== links.length) {
      byId("downloads").replaceChildren(...links.map((href, index) => element("a", { href, download: "" }, label(index))));
    }
    const isComplete = !isOngoing && parts.every((part) => part.isComplete);
    Object.assign(byId("so-far"), { hidden: isComplete || !parts.length, onclick: () => playSoFar(links.at(-1)) });
    if (!isComplete) note(isOngoing ? "Under way. The clip plays when it is over." : "The clip is not complete yet.");
    else if (!parts.length) note("There is no clip. It was deleted, or could not be written.");
    else {
      note("");
      return play(links);
    }
  }
}

video.onloadedmetadata = () => video.videoWidth || cannotPlay();
byId("player").onclick = (event) => {
  if (event.target === byId("player")) byId("player").close(); // the backdrop
};
byId("player").onclose = () => {
  opened = null;
  video.removeAttribute("src");
  video.load();
};
