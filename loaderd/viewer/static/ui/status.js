// The heading: what is loaded, how far the load is, and what the last save changed.

import { baseName, byId, counted } from "./dom.js";

const unbroken = (text) => text.replaceAll(" ", "\u00a0");

export function showTitle({ path, seed }) {
  document.title = `${baseName(path)} – loaderd`;
  Object.assign(byId("title"), { textContent: baseName(path), title: path });
  byId("seed").textContent = `seed ${seed}`;
}

/** `state` is "loading", "live" or "failed". */
export function showStatus(state, text, fraction = null) {
  document.body.dataset.state = state;
  byId("status").textContent = text;
  if (fraction === null) byId("progress").removeAttribute("value");
  else byId("progress").value = fraction;
}

export function showTotals({ records, chunks }) {
  const rows = (kind) => [...chunks.values()].reduce((sum, chunk) => sum + (chunk.kind === kind ? chunk.count : 0), 0);
  const totals = Object.entries({ record: records.size, model: rows("models"), triangle: rows("triangles") / 3 });
  const parts = totals.filter(([, count]) => count).map(([noun, count]) => counted(count, noun));
  showStatus("live", parts.map(unbroken).join(", ") || "The scene is empty");
}

/** `state` is "plain", "loading", "ready" or "failed". */
export function showLook(state, text) {
  document.body.dataset.look = state;
  byId("look-status").textContent = text;
}

export function showChange(files, { changed, fresh, gone, frames }, onShow) {
  const names = files.slice(0, 3).map(baseName).join(", ") + (files.length > 3 ? ", …" : "");
  const counts = Object.entries({ changed, new: fresh, gone });
  byId("change").hidden = false;
  const parts = [
    ...counts.map(([word, { length }]) => length && `${length.toLocaleString("en")} ${word}`),
    frames.length && `${counted(frames.length, "chunk")} changed`,
  ];
  const summary = parts.filter(Boolean).join(", ") || "no object changed";
  byId("change-text").textContent = `${names || "Saved"}: ${summary}`;
  Object.assign(byId("change-show"), { hidden: !onShow, onclick: onShow });
}

export function hideChange() {
  byId("change").hidden = true;
}
