// Search by name, among records and named models.

import { byId, element } from "./dom.js";

const MOST_RESULTS = 50;

function recordName({ name, title, station, kind, index, id }) {
  if (station) return `${station} ${name ?? ""}`;
  return name ?? title ?? (kind === "node" ? String(index) : id.includes(":") ? id : null);
}

/** Yields {name, kind, thing} for each name that contains the query. An anchor only repeats a model. */
function* matches(scene, query) {
  const fits = (name) => name?.toLowerCase().includes(query);
  for (const record of scene.records.values()) {
    const name = recordName(record);
    if (record.kind !== "anchor" && fits(name)) yield { name, kind: record.kind, thing: { record } };
  }
  for (const chunk of scene.chunks.values()) {
    const { names } = chunk.head;
    if (!names?.some(fits)) continue;
    for (const [row, index] of chunk.columns.name.entries()) {
      if (fits(names[index])) yield { name: names[index], kind: "model", thing: { chunk, row } };
    }
  }
}

export class Search {
  #input = byId("search");
  #list = byId("results");

  constructor(currentScene, onChoose) {
    this.currentScene = currentScene;
    this.onChoose = onChoose;
    this.#input.oninput = () => this.refresh();
    this.#input.onkeydown = ({ key }) => {
      if (key === "Enter") this.#list.querySelector("button")?.click();
    };
  }

  /** The shortest names come first, so an exact match leads. */
  refresh() {
    const query = this.#input.value.trim().toLowerCase();
    const found = query ? [...matches(this.currentScene(), query)] : [];
    found.sort((a, b) => a.name.length - b.name.length);
    const rows = found.slice(0, MOST_RESULTS).map(({ name, kind, thing }) => {
      const parts = [element("span", {}, name), element("span", { className: "quiet" }, kind)];
      return element("button", { className: "result", onclick: () => this.onChoose(thing) }, ...parts);
    });
    const more = found.length - rows.length;
    const note = more ? `and ${more.toLocaleString("en")} more` : query && !rows.length ? "No such name" : null;
    this.#list.replaceChildren(...rows, ...(note ? [element("div", { className: "quiet" }, note)] : []));
  }
}
