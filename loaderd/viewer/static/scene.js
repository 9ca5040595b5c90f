// What the daemon has sent: records by id and chunks by key.

import { Chunk } from "./chunk.js";
import { indexUsers } from "./relations.js";

export class Scene {
  records = new Map();
  chunks = new Map();
  nodes = []; // a truck's node records, by index
  diagnostics = [];
  start = null; // null until `playable`
  generation = null; // null until the first `complete`
  modelBox = null; // around a lone model's mesh, once that has come
  #update = null;
  #users = null;

  get isTruck() {
    return this.records.has("truck");
  }

  /** Whether it is one model's file. */
  get isModel() {
    return this.chunks.has("model");
  }

  get users() {
    return (this.#users ??= indexUsers(this));
  }

  /** A platform or a siding is two items, one at each end. */
  isSecondEnd({ kind, other_end, number }) {
    return (kind === "platform" || kind === "siding") && this.records.get(other_end)?.number < number;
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
        this.#index();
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

  /** A change has the `files`, what is `gone` and `fresh`, and which ids are `replaced` by which. */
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
    this.#index();
    const replaced = Object.assign({}, ...update.removals.map((removal) => removal.replaced));
    return { files: update.head.files, gone, fresh, replaced };
  }

  #index() {
    this.#users = null;
    this.nodes = [];
    for (const record of this.records.values()) if (record.kind === "node") this.nodes[record.index] = record;
  }
}
