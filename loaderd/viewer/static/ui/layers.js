// The layer switches, and a truck's modules and legend.

import { COLOURS, css } from "../draw/palette.js";
import { address } from "../memory.js";
import { byId, element } from "./dom.js";
import { fillList, keyed } from "./lists.js";

const MOST_LEGEND_ENTRIES = 60;
const SWATCHES = {
  Tracks: COLOURS.rail,
  Switches: COLOURS.switch,
  "Loose ends": COLOURS.looseEnd,
  Wires: COLOURS.wire,
  Trains: COLOURS.engine,
  Path: COLOURS.path,
  Platforms: COLOURS.platform,
  Sidings: COLOURS.siding,
  Signals: COLOURS.signal,
  "Track items": COLOURS.item,
  Logic: COLOURS.logic,
  Terrain: COLOURS.grass,
  Lines: COLOURS.item,
  Models: COLOURS.plant,
  Nodes: COLOURS.rail,
  Beams: COLOURS.rail,
  Cab: COLOURS.ballast,
  Props: COLOURS.model,
  Labels: COLOURS.item,
  Diagnostics: COLOURS.error,
};

// These would hide what matters more.
const HIDDEN_AT_FIRST = ["Track items", "Cab"];

export function restoreLayers(picture) {
  picture.hidden = new Set(address.get("hide")?.split(",") ?? HIDDEN_AT_FIRST);
  for (const box of byId("layers").querySelectorAll("input")) box.checked = !picture.hidden.has(box.dataset.key);
  picture.redraw();
}

export function showLayers(picture) {
  const layers = Object.keys(SWATCHES).filter((layer) => picture.layers.has(layer));
  if (byId("layers").textContent === layers.join("")) return;
  const rows = layers.map((layer) => {
    const box = keyed(layer, element("input", { type: "checkbox", checked: !picture.hidden.has(layer) }));
    box.style.accentColor = css(SWATCHES[layer]);
    box.onchange = () => {
      picture.hidden[box.checked ? "delete" : "add"](layer);
      address.set("hide", [...picture.hidden].join());
      picture.redraw();
    };
    return element("label", {}, box, layer);
  });
  fillList(byId("layers"), rows);
}

/** Takes the `truck` record, if there is one. A truckfile's meshes are not read, so it has no real look. */
export function showModules(truck) {
  byId("look-switch").hidden = Boolean(truck);
  byId("modules").hidden = !truck?.modules.length;
  const option = (name) => element("option", { value: name, selected: name === (truck?.module ?? "") }, name || "(none)");
  byId("module").replaceChildren(...["", ...(truck?.modules ?? [])].map(option));
}

export function showLegend(entries) {
  byId("colouring").hidden = !entries.length;
  const rows = entries.slice(0, MOST_LEGEND_ENTRIES).map(([name, colour]) => {
    const swatch = element("i", { className: "swatch" });
    swatch.style.background = css(colour);
    return element("div", { title: name }, swatch, name);
  });
  byId("legend").classList.toggle("wide", entries.some(([name]) => name.length > 16));
  byId("legend").replaceChildren(...rows);
}
