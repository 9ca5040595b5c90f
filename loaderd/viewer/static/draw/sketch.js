// Collects lines, faces, dots and labels in world coordinates, and packs them into batches.

import { MARKERS } from "../gl/markers.js";
import { Box } from "../vectors.js";

export const GENERATED = "generated";

const TILE = 4000; // metres; an offset within one keeps a quarter of a millimetre as a 32-bit float

export class Sketch {
  box = new Box();
  labels = [];
  layer = ""; // These three are given to all that is drawn next.
  thing = null;
  standsFor = null; // what replaces it in the real look: a vehicle's id, or GENERATED
  #reach = Infinity;
  #groups = new Map();

  /** Draws a detail, which is left out beyond `reach` metres. */
  within(reach, draw) {
    this.#reach = reach;
    draw();
    this.#reach = Infinity;
  }

  /** `metres` is the line's width, `pixels` its least width, and `pull` its rank over what it lies on. */
  line(points, colour, { metres = 0, pixels = 1, pull = 1 } = {}) {
    for (let index = 1; index < points.length; index++) {
      const group = this.#group("segments", points[index]);
      this.#add(group, points[index - 1], colour);
      this.#addPoint(group, "end", points[index]);
      group.lists.stroke.push(metres, pixels, pull);
      group.things.push(this.thing);
    }
  }

  /** A convex polygon. */
  face(points, colour) {
    const group = this.#group("triangles", points[0]);
    for (let index = 2; index < points.length; index++) {
      for (const corner of [0, index - 1, index]) this.#add(group, points[corner], colour);
      group.things.push(this.thing);
    }
  }

  dot(point, colour, marker = MARKERS.dot) {
    const group = this.#group("dots", point);
    this.#add(group, point, colour, marker);
    group.things.push(this.thing);
  }

  /** `reach` is the distance up to which it shows. Where labels overlap, the farthest-reaching wins. */
  label(point, text, reach) {
    if (text) this.labels.push({ point, text, reach, layer: this.layer });
  }

  batches() {
    return [...this.#groups.values()].map(({ lists, things, ...group }) => {
      const attributes = { colour: new Uint8Array(lists.colour) };
      for (const name of ["position", "end", "stroke"]) {
        if (lists[name].length) attributes[name] = new Float32Array(lists[name]);
      }
      return { ...group, count: lists.position.length / 3, attributes, thingAt: (element) => things[element] };
    });
  }

  #group(primitive, point) {
    const origin = point.map((value) => Math.round(value / TILE) * TILE);
    const [layer, reach, standsFor] = [this.layer, this.#reach, this.standsFor];
    const key = `${primitive} ${layer} ${reach} ${standsFor} ${origin[0]} ${origin[1]} ${origin[2]}`;
    let group = this.#groups.get(key);
    if (!group) {
      const lists = { position: [], end: [], stroke: [], colour: [] };
      group = { primitive, layer, reach, standsFor, origin, box: new Box(), lists, things: [] };
      this.#groups.set(key, group);
    }
    return group;
  }

  #add(group, point, colour, marker = 0) {
    this.#addPoint(group, "position", point);
    group.lists.colour.push(colour[0], colour[1], colour[2], marker);
  }

  #addPoint(group, list, point) {
    const { origin } = group;
    group.lists[list].push(point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]);
    group.box.include(point);
    this.box.include(point);
  }
}
