// A chunk, read by column or by row.

import { add } from "./vectors.js";

const ARRAYS = { f4: Float32Array, u4: Uint32Array, u2: Uint16Array, u1: Uint8Array };
const MODEL_TABLES = { name: "names", mesh: "meshes", skin: "skins", range: "ranges", lights: "light_sets" };
const SHAPES = {
  models: { noun: "model", rows: 1 },
  triangles: { noun: "triangle", rows: 3 },
  lines: { noun: "line", rows: 2 },
};

export class Chunk {
  constructor(head, body) {
    this.head = head;
    this.key = head.key;
    this.kind = head.kind;
    this.count = head.count;
    this.noun = SHAPES[head.kind]?.noun ?? head.kind.replace(/ies$/, "y").replace(/s$/, "");
    this.rowsPerThing = SHAPES[head.kind]?.rows ?? 1;
    this.columns = {};
    for (const [name, { type, width, offset }] of Object.entries(head.columns)) {
      this.columns[name] = new ARRAYS[type](body.buffer, body.byteOffset + offset, head.count * width);
    }
  }

  value(column, row) {
    const { width } = this.head.columns[column];
    const values = this.columns[column];
    return width === 1 ? values[row] : [...values.subarray(row * width, (row + 1) * width)];
  }

  /** The world positions of a thing: one, or those of its vertices. */
  points(row) {
    return this.#values("position", row).map((position) => add(this.head.origin, position));
  }

  nameAt(row) {
    const { names, named_nodes } = this.head;
    if (names) return names[this.columns.name[row]];
    return named_nodes?.find(({ first, count }) => first <= row && row < first + count)?.name ?? null;
  }

  /** All that the chunk says of a thing, with its tables looked up. */
  fields(row) {
    const fields = { ...this.head.items?.[row] };
    const batch = this.head.batches?.find(({ first, count }) => row < first + count);
    for (const key in batch) if (key !== "first" && key !== "count") fields[key] = batch[key];
    if (this.head.named_nodes) fields.name = this.nameAt(row);
    for (const column in this.columns) {
      const values = column === "position" ? this.points(row) : this.#values(column, row);
      const table = this.head[MODEL_TABLES[column]];
      fields[column] = table ? table[values[0]] : this.rowsPerThing === 1 ? values[0] : values;
    }
    return fields;
  }

  #values(column, row) {
    return Array.from({ length: this.rowsPerThing }, (_, vertex) => this.value(column, row + vertex));
  }
}
