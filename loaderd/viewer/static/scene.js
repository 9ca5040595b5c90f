// What the daemon has sent: records by id and chunks by key.
//
// A "thing" is whatever can be selected: {record}, {chunk, row} or {diagnostic}. The row of a
// triangle or of a line is that of its first vertex.

import { Chunk } from "./chunk.js";

export class Scene {
  records = new Map();
  chunks = new Map();
  nodes = []; // a truck's node records, by index
  diagnostics = [];
  start = null; // null until `playable`
  generation = null; // null until the first `complete`
  #update = null;

  get isTruck() {
    return this.records.has("truck");
  }

  /** Takes in one frame. Returns the chunk that it adds or the change that it completes, if any. */
  take(head, body) {
    const update = this.#update;
    switch (head.type) {
      case "infrastructure":
        for (const record of body) (update ?? this).records.set(record.id, record);
        break;
      case "diagnostics":
        for (const diagnostic of body) (update ?? this).diagnostics.push(diagnostic);
        break;
      case "playable":
        this.start = head.start;
        this.#indexNodes();
        break;
      case "chunk": {
        const chunk = new Chunk(head, body);
        (update ?? this).chunks.set(chunk.key, chunk);
        return update ? undefined : chunk;
      }
      case "update":
        this.#update ??= { head, removals: [], records: new Map(), chunks: new Map(), diagnostics: [] };
        this.#update.removals.push(body);
        break;
      case "complete":
        this.generation = head.generation;
        this.#update = null;
        return update ? this.#apply(update) : undefined;
    }
  }

  /** A change has the `files`, and what is `gone` and `fresh`. What was replaced is in both. */
  #apply(update) {
    const gone = { nodes: this.nodes };
    const fresh = {};
    for (const part of ["records", "chunks"]) {
      const keys = new Set([...update.removals.flatMap((removal) => removal[part]), ...update[part].keys()]);
      gone[part] = [...keys].map((key) => this[part].get(key)).filter(Boolean);
      fresh[part] = [...update[part].values()];
      for (const key of keys) if (!update[part].has(key)) this[part].delete(key);
      for (const [key, value] of update[part]) this[part].set(key, value);
    }
    this.diagnostics = update.diagnostics;
    this.#indexNodes();
    return { files: update.head.files, gone, fresh };
  }

  #indexNodes() {
    this.nodes = [];
    for (const record of this.records.values()) if (record.kind === "node") this.nodes[record.index] = record;
  }
}
