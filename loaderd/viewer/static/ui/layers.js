// The layer switches, and a truck's legend.

import { COLOURS, css } from "../draw/palette.js";
import { byId, element } from "./dom.js";

const MOST_LEGEND_ENTRIES = 60;
const SWATCHES = {
  Tracks: COLOURS.rail,
  Junctions: COLOURS.switch,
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
};

// These would hide what matters more.
export const HIDDEN_AT_FIRST = ["Track items", "Cab"];

export function showLayers(picture) {
  if (byId("layers").childElementCount === picture.layers.size) return;
  const rows = Object.keys(SWATCHES).filter((layer) => picture.layers.has(layer)).map((layer) => {
    const box = element("input", { type: "checkbox", checked: !picture.hidden.has(layer) });
    box.style.accentColor = css(SWATCHES[layer]);
    box.onchange = () => {
      picture.hidden[box.checked ? "delete" : "add"](layer);
      picture.redraw();
    };
    return element("label", {}, box, layer);
  });
  byId("layers").replaceChildren(...rows);
}

export function showLegend(entries) {
  byId("colouring").hidden = !entries.length;
  const rows = entries.slice(0, MOST_LEGEND_ENTRIES).map(([name, colour]) => {
    const swatch = element("i", { className: "swatch" });
    swatch.style.background = css(colour);
    return element("div", { title: name }, swatch, name);
  });
  byId("legend").replaceChildren(...rows);
}
