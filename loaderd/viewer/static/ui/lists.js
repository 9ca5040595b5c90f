// Lists that take one press of Tab, and are walked with the arrow keys.

import { describe, isSwitch, keyOf } from "../things.js";
import { element } from "./dom.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, End: Infinity, Home: -Infinity };

const stopsOf = (list) => [...list.querySelectorAll("button, input, summary")];

function makeTheStop(list, stop) {
  for (const each of stopsOf(list)) each.tabIndex = each === stop ? 0 : -1;
}

/** Replaces the rows. The scrolling stays, and so does the focus on a row with the same `data-key`. */
export function fillList(list, rows) {
  const { scrollTop } = list;
  const hadFocus = list.contains(document.activeElement);
  const at = stopsOf(list).indexOf(document.activeElement);
  const key = hadFocus && document.activeElement.dataset.key;
  list.replaceChildren(...rows.filter(Boolean));
  const stops = stopsOf(list);
  const stop = stops.find(({ dataset }) => key && dataset.key === key) ?? stops[at] ?? stops[0];
  makeTheStop(list, stop);
  if (hadFocus) stop?.focus({ preventScroll: true });
  list.scrollTop = scrollTop;
  list.onkeydown = (event) => {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const all = stopsOf(list);
    const next = all[Math.min(Math.max(all.indexOf(event.target) + STEPS[event.key], 0), all.length - 1)];
    makeTheStop(list, next);
    next.focus();
  };
}

export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

export function thingRow(thing, onChoose) {
  const { kind, name, fields } = describe(thing);
  const label = element("span", {}, name ?? fields.id ?? "unnamed");
  const sort = element("span", { className: "quiet" }, thing.record && isSwitch(thing.record) ? "switch" : kind);
  const button = element("button", { className: "result", title: fields.id ?? "" }, label, sort);
  button.onclick = () => onChoose(thing);
  return keyed(keyOf(thing), button);
}

export function moreRow(count, onclick) {
  return count > 0 && element("button", { className: "link", onclick }, `Show more (${count.toLocaleString("en")} left)`);
}
