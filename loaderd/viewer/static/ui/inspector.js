// The panel with the selected thing's source, related things and fields.

import { describe } from "../things.js";
import { byId, element } from "./dom.js";
import { fillList, moreRow, thingRow } from "./lists.js";
import { chain } from "./sources.js";

const MOST_ITEMS = 200;
const IN_HEADING = ["kind", "name"];

const isPlain = (value) => value === null || typeof value !== "object";
const isBlank = (value) => value === null || value === "" || value.length === 0;

function formatNumber(value) {
  return String(Number(Math.abs(value) < 0.01 && Math.abs(value) > 1e-9 ? value.toPrecision(3) : value.toFixed(3)));
}

export class Inspector {
  #panel = byId("inspector");
  #opened = new Set(); // the paths of the fields that the user has unfolded

  /** `linkTo` returns the thing that a field's value stands for, if any. `onVisit` without one means the shown one. */
  constructor({ linkTo, onVisit, onClose }) {
    this.linkTo = linkTo;
    this.onVisit = onVisit;
    byId("inspector-show").onclick = () => onVisit();
    byId("inspector-close").onclick = onClose;
  }

  hide() {
    this.#panel.hidden = true;
  }

  /**
   * `location` is a file, a line and their includes, or a promise of the reply to `locate`.
   * `lists` has other things, by heading.
   */
  async show(thing, { location, entry, lists, hasPlace }) {
    const { kind, name, fields } = describe(thing);
    const source = element("div", {}, "Finding its source…");
    const hadFocus = this.#panel.contains(document.activeElement);
    const opens = this.#panel.hidden;
    this.#panel.hidden = false;
    this.#panel.classList.toggle("message", Boolean(thing.diagnostic));
    byId("inspector-kind").textContent = kind;
    byId("inspector-name").textContent = name ?? "unnamed";
    byId("inspector-show").hidden = !hasPlace;
    byId("no-place").hidden = hasPlace;
    byId("source").replaceChildren(source);
    byId("related").replaceChildren(...Object.entries(lists).flatMap((list) => this.#list(...list)));
    byId("fields").replaceChildren(this.#table(Object.entries(fields).filter(([key]) => !IN_HEADING.includes(key))));
    if (hadFocus && !this.#panel.contains(document.activeElement)) byId("inspector-close").focus();
    if (opens) document.activeElement.scrollIntoView({ block: "nearest" }); // The sidebar may have shrunk.
    const reply = await location;
    source.replaceChildren(...(reply.type === "error" ? [`No source: ${reply.message}`] : chain(reply, entry)));
  }

  #list(heading, things) {
    if (!things.length) return [];
    const list = element("div", { ariaLabel: heading, role: "group" });
    const fill = (most) => {
      const rows = things.slice(0, most).map((thing) => thingRow(thing, this.onVisit));
      fillList(list, [...rows, moreRow(things.length - most, () => fill(2 * most))]);
    };
    fill(MOST_ITEMS);
    return [element("h2", {}, heading, element("span", { className: "quiet" }, String(things.length))), list];
  }

  /** Fields without a value come last. */
  #table(entries, path = "") {
    const ordered = entries.toSorted(([, a], [, b]) => isBlank(a) - isBlank(b));
    const rows = ordered.slice(0, MOST_ITEMS).map(([key, value]) => this.#row(key, value, `${path}/${key}`));
    const more = entries.length - MOST_ITEMS;
    return element("div", {}, ...rows, more > 0 && element("div", { className: "quiet" }, `and ${more} more`));
  }

  #row(key, value, path) {
    const name = element("span", { className: "key" }, key);
    if (isPlain(value) || (Array.isArray(value) && value.length <= 16 && value.every(isPlain))) {
      const parts = isBlank(value) ? ["–"] : [value].flat().flatMap((each) => [", ", this.#plain(key, each)]).slice(1);
      return element("div", { className: "field" }, name, element("span", { className: "value" }, ...parts));
    }
    const details = element("details", {}, element("summary", {}, name));
    const fill = () => details.append(this.#table(Object.entries(value), path));
    details.addEventListener("toggle", fill, { once: true });
    details.ontoggle = () => this.#opened[details.open ? "add" : "delete"](path);
    details.open = this.#opened.has(path) || (/^\d+$/.test(key) && Number(key) < 2);
    return details;
  }

  #plain(key, value) {
    const thing = this.linkTo(key, value);
    const text = typeof value === "number" ? formatNumber(value) : String(value ?? "–");
    if (!thing) return text;
    const label = key === "preset" ? describe(thing).name : text;
    return element("button", { className: "link", onclick: () => this.onVisit(thing) }, label);
  }
}
