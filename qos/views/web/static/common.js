// Helpers that every part of the page uses. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Text that has not changed is left alone, so that it can be selected and is read out only once.
export function setText(id, text) {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text ?? "";
}

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { signal: AbortSignal.timeout(20_000), ...options }).catch(() => {
    throw Object.assign(new Error("Disconnected: the run has ended or cannot be reached."), { isOffline: true });
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const askJson = async (path, body) => (await ask(path, body)).json();

// Calls `send` with one value at a time, and drops those that a newer one has overtaken.
export function latestOnly(send) {
  let queue = Promise.resolve();
  let newest;
  return (value) => {
    newest = value;
    queue = queue.then(() => value === newest && send(value)).catch(() => {});
  };
}

// A hidden tab asks for nothing, so nothing is drawn for it.
export async function untilVisible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

let toastTimer;
export function toast(text, isError = false) {
  Object.assign(byId("toast"), { textContent: text, className: isError ? "error" : "", hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), isError ? 8000 : 3000);
}
