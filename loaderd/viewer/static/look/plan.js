// Decides what is drawn with its real mesh from one point of view, and makes the batches for that.

import { Box, along, distance } from "../vectors.js";
import { IDENTITY, packed, placing, product, translationOf } from "./matrices.js";

const MOST_MODELS = 10_000; // Past these two, the models that look smallest stay markers.
const MOST_TRIANGLES = 1_000_000;
const LEAST_PIXELS = 0.7; // A model with a smaller radius on the screen is left out.
const OUT_OF_VIEW = 0.1; // of its claim is left to a model that the camera does not face
const REAL_TRACK_REACH = 1000; // metres; from farther, only the plain lines of a track can be seen
const GENERATED_LAYERS = { track: "Tracks", wires: "Wires", forest: "Models" };
const LIT_STATES = [1, 2]; // on, and blinking
const ALL_AXES = [1, 1, 1];

const geometries = new WeakMap(); // of triangle chunks

function isShown(part, lights) {
  const [, side, number] = part.switch?.match(/^light_(on|off)(\d\d)$/) ?? [];
  if (!side || !lights) return part.shown;
  return LIT_STATES.includes(Math.trunc(lights.states[Number(number)])) === (side === "on");
}

export class Plan {
  batches = [];
  markers = new Map(); // for each chunk that is drawn here, the rows that still need their stand-ins
  vehicles = new Set(); // the ids of those that are drawn here
  cover; // {centre, radii}: by layer, how far the plain tracks and wires give way to the real ones
  #assets;
  #camera;
  #groups = new Map(); // instances, by their skin's materials and by part
  #models = new Map();
  #triangles = 0;

  /** All within `reach` of the eye is among the `chunks` and the `generated` ones. */
  constructor({ assets, camera, chunks, generated, vehicles, reach }) {
    this.#assets = assets;
    this.#camera = camera;
    const radius = Math.min(reach, REAL_TRACK_REACH);
    this.cover = { centre: camera.eye, radii: { Tracks: radius, Wires: radius } };
    for (const chunk of generated) this.#addGenerated(chunk);
    for (const record of vehicles) this.#addVehicle(record);
    for (const chunk of chunks) if (chunk.kind === "triangles") this.#addTriangles(chunk);
    this.#addModels(chunks.filter(({ kind }) => kind === "models"));
    for (const [{ materials }, parts] of this.#groups) {
      for (const [part, instances] of parts) this.#addBatches(part, materials, instances);
    }
  }

  #model(mesh, skin) {
    const key = `${mesh}\n${skin ?? ""}`;
    if (!this.#models.has(key)) this.#models.set(key, this.#assets.model(mesh, skin));
    return this.#models.get(key);
  }

  /** Clicks go through it to the plain tracks. Only the ground stops them. */
  #addGenerated(chunk) {
    const { generated, meshes, bounds } = chunk.head;
    const layer = GENERATED_LAYERS[generated] ?? "Terrain";
    const [model, box] = [this.#model(meshes[0]), Box.around(bounds)];
    const away = box.distanceFrom(this.#camera.eye);
    const { radii } = this.cover;
    if (model) this.#place(model, placing(chunk.points(0)[0], [0, 0, 0]), away, { layer, isGenerated: true });
    else if (layer in radii) radii[layer] = Math.min(radii[layer], away);
  }

  #addVehicle(record) {
    const looks = this.#assets.get("vehicle", record.id) ?? [];
    const models = looks.map(({ mesh, skin }) => this.#model(mesh, skin));
    if (!models[0] || this.#triangles > MOST_TRIANGLES / 2) return;
    this.vehicles.add(record.id);
    const [away, about] = [distance(record.position, this.#camera.eye), { layer: "Trains", thing: { record } }];
    models.forEach((model, at) => model && this.#place(model, product(record.matrix, looks[at].matrix), away, about));
  }

  #addTriangles(chunk) {
    const { origin, bounds, batches } = chunk.head;
    const materials = batches.map(({ material }) => this.#assets.material(material));
    if (materials.every(({ image }) => !image)) return;
    if (!geometries.has(chunk)) geometries.set(chunk, { attributes: chunk.columns });
    const shared = { primitive: "meshes", layer: "Terrain", isGround: true, origin, box: Box.around(bounds), count: 1 };
    const [instances, thingAt] = [new Float32Array(IDENTITY), (element) => ({ chunk, row: 3 * element })];
    batches.forEach((run, at) => {
      this.batches.push({ ...shared, geometry: geometries.get(chunk), run, material: materials[at], instances, thingAt });
    });
    this.markers.set(chunk, []);
  }

  #addModels(chunks) {
    const candidates = chunks.flatMap((chunk) => this.#candidatesIn(chunk)).sort((a, b) => b.claim - a.claim);
    const limit = this.#triangles + MOST_TRIANGLES;
    candidates.forEach(({ chunk, row, model, position, away }, rank) => {
      if (rank >= MOST_MODELS || this.#triangles > limit) return this.markers.get(chunk).push(row);
      const { scale, lights } = chunk.columns;
      const matrix = placing(position, chunk.value("angles", row), scale && chunk.value("scale", row));
      const about = { layer: "Models", thing: { chunk, row }, lights: chunk.head.light_sets?.[lights[row]] };
      this.#place(model, matrix, away, about);
    });
  }

  #candidatesIn(chunk) {
    const camera = this.#camera;
    const { meshes, skins, origin } = chunk.head;
    if (!meshes.some((name) => this.#assets.get("mesh", name))) return [];
    const { position: offsets, mesh, skin, scale } = chunk.columns;
    const [candidates, markers, models] = [[], [], []];
    const slope = Math.hypot(camera.width, camera.height) / 2 / camera.focal;
    for (let row = 0; row < chunk.count; row++) {
      const look = mesh[row] + meshes.length * (skin?.[row] ?? 0);
      const model = (models[look] ??= this.#model(meshes[mesh[row]], skins?.[skin[row]]) ?? false);
      if (!model) {
        markers.push(row);
        continue;
      }
      const position = [origin[0] + offsets[3 * row], offsets[3 * row + 1], origin[2] + offsets[3 * row + 2]];
      const radius = model.mesh.radius * (scale ? Math.max(...chunk.value("scale", row)) : 1);
      const [x, y, depth] = camera.relative(position);
      const away = Math.max(Math.hypot(x, y, depth) - radius, 0);
      const pixels = (radius * camera.focal) / Math.max(away, 1);
      const claim = Math.hypot(x, y) - radius > slope * (depth + radius) ? pixels * OUT_OF_VIEW : pixels;
      if (pixels >= LEAST_PIXELS) candidates.push({ chunk, row, model, position, away, claim });
    }
    this.markers.set(chunk, markers);
    return candidates;
  }

  /** Past its last level of detail a model keeps that one, since an author looks from farther than a driver. */
  #place(model, matrix, away, about) {
    const { parts, farthest, radius } = model.mesh;
    const seenFrom = Math.min(away, farthest * 0.999);
    if (!this.#groups.has(model)) this.#groups.set(model, new Map());
    const group = this.#groups.get(model);
    for (const part of parts) {
      if (seenFrom < part.near || seenFrom >= part.far || !isShown(part, about.lights)) continue;
      if (!group.has(part)) group.set(part, []);
      group.get(part).push({ matrix, radius, ...about });
      if (!about.isGenerated) this.#triangles += part.triangles;
    }
  }

  #addBatches(part, materials, instances) {
    const [{ layer, isGenerated, matrix }] = instances;
    const [origin, box] = [translationOf(matrix), new Box()];
    for (const { matrix: each, radius } of instances) {
      const scale = Math.max(...[0, 1, 2].map((axis) => Math.hypot(each[axis], each[4 + axis], each[8 + axis])));
      for (const sign of [-1, 1]) box.include(along(translationOf(each), ALL_AXES, sign * radius * scale));
    }
    const isGround = layer === "Terrain";
    const shared = {
      ...{ primitive: "meshes", layer, isGround, origin, box, count: instances.length },
      instances: packed(instances.map((each) => each.matrix), origin),
      thingAt: isGenerated && !isGround ? null : (element) => instances[element].thing ?? null,
    };
    for (const { geometry, material } of part.primitives) {
      this.batches.push({ ...shared, geometry, material: materials[material] ?? this.#assets.material() });
    }
  }
}
