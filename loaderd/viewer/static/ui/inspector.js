// The panel with the selected thing's fields and source.

import { byId, chain, element } from "./dom.js";

const MOST_ITEMS = 200;
const IN_HEADING = ["kind", "name"];

const isPlain = (value) => value === null || typeof value !== "object";
const isBlank = (value) => value === null || value === "" || value.length === 0;

function formatNumber(value) {
  return String(Number(Math.abs(value) < 0.01 && Math.abs(value) > 1e-9 ? value.toPrecision(3) : value.toFixed(3)));
}

function describe({ record, chunk, row, diagnostic }) {
  if (diagnostic) {
    const { severity, message, code, count, position } = diagnostic;
    return { kind: severity, name: message, fields: { code, count, position } };
  }
  if (record) {
    const name = record.kind === "beam" ? record.nodes.join(" – ") : (record.name ?? record.title ?? record.index);
    return { kind: record.kind, name, fields: record };
  }
  const fields = chunk.fields(row);
  return { kind: chunk.noun, name: fields.name ?? fields.mesh ?? fields.material, fields };
}

export class Inspector {
  #panel = byId("inspector");

  /** `linkTo` returns what to do on a click if a string is a record's id. */
  constructor({ linkTo, onShow, onClose }) {
    this.linkTo = linkTo;
    byId("inspector-show").onclick = onShow;
    byId("inspector-close").onclick = onClose;
  }

  hide() {
    this.#panel.hidden = true;
  }

  /** `location` is a file, a line and their includes, or a promise of the reply to `locate`. */
  async show(thing, { location, entry, hasPlace }) {
    const { kind, name, fields } = describe(thing);
    const source = element("div", {}, "Finding its source…");
    this.#panel.hidden = false;
    byId("inspector-kind").textContent = kind;
    byId("inspector-name").textContent = name ?? "unnamed";
    byId("inspector-show").hidden = !hasPlace;
    byId("no-place").hidden = hasPlace;
    byId("source").replaceChildren(source);
    byId("fields").replaceChildren(this.#table(Object.entries(fields).filter(([key]) => !IN_HEADING.includes(key))));
    const reply = await location;
    source.replaceChildren(...(reply.type === "error" ? [`No source: ${reply.message}`] : chain(reply, entry)));
  }

  /** Fields without a value come last. */
  #table(entries) {
    const ordered = entries.toSorted(([, a], [, b]) => isBlank(a) - isBlank(b));
    const rows = ordered.slice(0, MOST_ITEMS).map(([key, value]) => this.#row(key, value));
    const more = entries.length - MOST_ITEMS;
    return element("div", {}, ...rows, more > 0 && element("div", { className: "quiet" }, `and ${more} more`));
  }

  #row(key, value) {
    const name = element("span", { className: "key" }, key);
    if (isPlain(value) || (Array.isArray(value) && value.length <= 16 && value.every(isPlain))) {
      const parts = isBlank(value) ? ["–"] : [value].flat().flatMap((each) => [", ", this.#plain(each)]).slice(1);
      return element("div", { className: "field" }, name, element("span", { className: "value" }, ...parts));
    }
    const details = element("details", {}, element("summary", {}, name));
    const fill = () => details.append(this.#table(Object.entries(value)));
    details.addEventListener("toggle", fill, { once: true });
    details.open = /^\d+$/.test(key) && Number(key) < 2;
    return details;
  }

  #plain(value) {
    if (typeof value === "number") return formatNumber(value);
    const onclick = this.linkTo(value);
    return onclick ? element("button", { className: "link", onclick }, value) : String(value ?? "–");
  }
}
