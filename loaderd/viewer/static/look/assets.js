// The assets that have come, ready to draw. The daemon's stand-ins are not used, as the page has its own.

import { parseJson } from "../connection.js";
import { materialColour } from "../draw/palette.js";
import { readMaterials, readMesh } from "./gltf.js";
import { readImage } from "./images.js";

const MISSING = null; // What has not come yet is undefined.
const READERS = { mesh: readMesh, skin: readMaterials, material: readMaterials, vehicle: parseJson, image: readImage };

const keyOf = (kind, name, skin) => JSON.stringify([kind, name, skin ?? null]);
const suggestedColour = (name) => [...materialColour(name).map((value) => value / 255), 1];

export class Assets {
  #entries = new Map();
  #partial = null;
  #reading = new Set();

  constructor(onChange) {
    this.onChange = onChange;
  }

  get diagnostics() {
    const all = [...this.#entries.values()].flatMap(({ diagnostics }) => diagnostics);
    return [...new Map(all.map((each) => [each.message, each])).values()];
  }

  /** Resolves when all that has come can be drawn. */
  whenRead() {
    return Promise.all(this.#reading);
  }

  /** Takes in one `asset` frame. */
  take(head, body) {
    if (body.length < head.size) {
      if (head.offset === 0) this.#partial = new Uint8Array(head.size);
      this.#partial.set(body, head.offset);
      if (head.offset + body.length < head.size) return;
      body = this.#partial;
    }
    const key = keyOf(head.kind, head.name, head.skin);
    const entry = { value: this.#entries.get(key)?.value, diagnostics: head.diagnostics };
    this.#entries.set(key, entry);
    const reading = this.#read(head, body).then((value) => {
      entry.value = value;
      this.#reading.delete(reading);
      this.onChange();
    });
    this.#reading.add(reading);
  }

  drop(names) {
    for (const name of names) this.#entries.delete(keyOf(...name));
    this.onChange();
  }

  get(kind, name, skin) {
    return this.#entries.get(keyOf(kind, name, skin))?.value;
  }

  /** Returns {mesh, materials}, null if the mesh is missing, or undefined while a piece has yet to come. */
  model(name, skin) {
    const mesh = this.get("mesh", name);
    if (!mesh) return mesh;
    const materials = this.get("skin", name, skin)?.map((material) => this.#withImages(material));
    return materials?.every(Boolean) ? { mesh, materials } : undefined;
  }

  /** The material of some triangles. Until it can be drawn it is the colour that its name suggests. */
  material(name) {
    const [material] = this.get("material", name) ?? [];
    return (material && this.#withImages(material)) ?? { colour: suggestedColour(name), doubleSided: true };
  }

  #withImages(material) {
    const [image, detail] = [material.image, material.detail].map((name) => name && this.get("image", name));
    if (material.image && image === undefined) return undefined;
    if (image === MISSING) return { colour: suggestedColour(material.image), doubleSided: true };
    return { ...material, image, detail };
  }

  /** A skin is of use even if one of its materials is a stand-in. */
  async #read({ kind, stand_in, media_type }, bytes) {
    if (stand_in && kind !== "skin") return MISSING;
    const value = READERS[kind](bytes, media_type);
    return kind === "image" ? value.catch(() => MISSING) : value;
  }
}
