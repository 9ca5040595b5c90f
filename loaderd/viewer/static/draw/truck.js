// How a truck's records look.

import { MARKERS } from "../gl/markers.js";
import { presetName } from "../things.js";
import { COLOURS, distinctColour } from "./palette.js";

const CATEGORIES = {
  group: (record) => record.groups.at(-1) ?? record.section,
  preset: (record) => record.preset,
  section: (record) => record.section,
};

/** Gives a colour to each group, preset or section. It keeps them, so that an edit recolours nothing. */
export class Legend {
  #colours = new Map();

  constructor(by) {
    this.categoryOf = CATEGORIES[by];
  }

  colourOf(record) {
    const category = this.categoryOf(record);
    if (!this.#colours.has(category)) this.#colours.set(category, distinctColour(this.#colours.size));
    return this.#colours.get(category);
  }

  /** The categories that are in use, each with its colour. */
  entries(records) {
    const parts = [...records.values()].filter((record) => Object.hasOwn(TRUCK, record.kind));
    const colours = new Map(parts.map((record) => [this.categoryOf(record), this.colourOf(record)]));
    const presetOf = (category) => records.get(`preset:${category}`);
    return [...colours].map(([name, colour]) => [presetOf(name) ? presetName(presetOf(name)) : name, colour]);
  }
}

function node(sketch, record, { legend }) {
  sketch.dot(record.position, legend?.colourOf(record) ?? COLOURS.rail, record.tyre ? MARKERS.smallDot : MARKERS.dot);
  if (record.wheel === null) sketch.label(record.position, record.name ?? String(record.index), 5);
}

function beam(sketch, record, { nodes, legend }) {
  const ends = record.nodes.map((index) => nodes[index]?.position);
  const pixels = record.section === "beams" ? 1.4 : record.parameters?.part ? 0.7 : 3;
  if (ends.every(Boolean)) sketch.line(ends, legend?.colourOf(record) ?? COLOURS.rail, { pixels });
}

export const TRUCK = { node: ["Nodes", node], beam: ["Beams", beam] };
