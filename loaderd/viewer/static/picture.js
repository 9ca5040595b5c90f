// Keeps the batches of a scene, and draws them when something has changed.

import { Camera } from "./camera.js";
import { chunkBatch, withOnlyRows } from "./draw/chunks.js";
import { gridBatches } from "./draw/grid.js";
import { Renderer } from "./gl/renderer.js";
import { drawOverlay } from "./ui/overlay.js";
import { Box } from "./vectors.js";

// They are drawn in this order. A selection is wider, so it shows around a change.
const HIGHLIGHTS = {
  removed: { colour: [0.45, 0.45, 0.5, 0.55], growth: 2 },
  selected: { colour: [0, 0.85, 1, 0.7], growth: 6 },
  added: { colour: [1, 0.1, 0.65, 0.95], growth: 2 },
};
const NO_SKETCH = { batches: [], labels: [], box: new Box() };
const NO_PLAN = { batches: [], markers: new Map(), vehicles: new Set(), cover: null };

// Chunks come in thousands, and each makes a frame dearer. So frames get rarer, or they would slow the stream.
const chunkDelayMs = (chunks) => 200 + 2 * chunks;

export class Picture {
  camera = new Camera(() => this.#moved());
  hidden = new Set(); // of layers
  layers = new Set();
  onMove = () => {};
  #renderer;
  #overlay;
  #sketches = { records: NO_SKETCH, diagnostics: NO_SKETCH };
  #chunks = new Map();
  #plan = NO_PLAN;
  #standIns = new Map(); // by key, what is left of the batches of the chunks that the plan draws
  #highlights = {};
  #frame = null;
  #delay = null;

  constructor(canvas, overlay) {
    this.#renderer = new Renderer(canvas, this.camera);
    this.#overlay = overlay;
    const resize = () => {
      Object.assign(this.camera, { width: canvas.clientWidth || 1, height: canvas.clientHeight || 1 });
      this.redraw();
    };
    resize();
    new ResizeObserver(resize).observe(canvas);
  }

  /** Whether images may come as DXT blocks. */
  get takesBlocks() {
    return this.#renderer.takesBlocks;
  }

  /** Around the records and chunks of the layers that are on or, if those have none, of all. */
  box() {
    const batches = [...this.#sketches.records.batches, ...this.#chunks.values()];
    const shown = batches.filter(({ layer }) => !this.hidden.has(layer));
    return Box.joining((shown.length ? shown : batches).map(({ box }) => box));
  }

  clear() {
    for (const name in this.#sketches) this.setSketch(name);
    this.removeChunks([...this.#chunks.keys()]);
    this.layers.clear();
  }

  /** `name` is "records" or "diagnostics". */
  setSketch(name, sketch) {
    this.#renderer.release(this.#sketches[name].batches);
    const { batches, labels } = (this.#sketches[name] = sketch
      ? { batches: sketch.batches(), labels: sketch.labels.sort((a, b) => b.reach - a.reach), box: sketch.box }
      : NO_SKETCH);
    for (const { layer } of batches) this.layers.add(layer);
    if (labels.length) this.layers.add("Labels");
    this.redraw();
  }

  addChunk(chunk, isTruck) {
    const batch = chunkBatch(chunk, isTruck);
    this.#chunks.set(chunk.key, batch);
    this.layers.add(batch.layer);
    this.#delay ??= setTimeout(() => {
      this.#delay = null;
      this.redraw();
    }, chunkDelayMs(this.#chunks.size));
  }

  removeChunks(keys) {
    this.#renderer.release(keys.map((key) => this.#chunks.get(key)));
    for (const key of keys) this.#chunks.delete(key);
    this.redraw();
  }

  /** Takes what look/plan.js has made, or null for the plain view. */
  setPlan(plan) {
    if (!plan && this.#plan === NO_PLAN) return;
    const old = [...this.#plan.batches, ...this.#standIns.values()];
    this.#plan = plan ?? NO_PLAN;
    this.#renderer.release(old, this.#plan.batches);
    const left = [...this.#plan.markers].map(([{ key }, rows]) => [key, withOnlyRows(this.#chunks.get(key), rows)]);
    this.#standIns = new Map(left);
    for (const { layer } of this.#plan.batches) this.layers.add(layer);
    this.redraw();
  }

  /** `name` is "selected", "added" or "removed". Without a sketch, that highlight goes. */
  highlight(name, sketch) {
    this.#renderer.release(this.#highlights[name] ?? []);
    this.#highlights[name] = sketch?.batches().map((batch) => ({ ...batch, reach: Infinity })) ?? [];
    this.redraw();
  }

  /** Returns the {thing, depth} at a pixel, or null. Generated ground has a depth, but is no thing. */
  pick(x, y) {
    const hit = this.#renderer.pick(this.#shown().filter(({ thingAt }) => thingAt), x, y);
    return hit && { thing: hit.batch.thingAt(hit.element), depth: hit.depth };
  }

  redraw() {
    this.#frame ??= requestAnimationFrame((now) => {
      this.#frame = null;
      this.camera.advance(now);
      this.#draw();
    });
  }

  #moved() {
    this.redraw();
    this.onMove();
  }

  #shown() {
    const { batches, vehicles } = this.#plan;
    const sketched = Object.values(this.#sketches).flatMap((sketch) => sketch.batches);
    const chunks = [...this.#chunks].map(([key, batch]) => this.#standIns.get(key) ?? batch);
    const isShown = ({ layer, count, standsFor }) => count && !this.hidden.has(layer) && !vehicles.has(standsFor);
    return [...sketched, ...chunks, ...batches].filter(isShown);
  }

  #draw() {
    const { records, diagnostics } = this.#sketches;
    const grid = gridBatches(this.camera, records.box.isEmpty ? 0 : records.box.low[1]);
    const highlights = Object.keys(HIGHLIGHTS).map((name) => ({
      ...HIGHLIGHTS[name],
      batches: this.#highlights[name] ?? [],
    }));
    this.#renderer.showsFarDots = this.hidden.has("Tracks"); // Without the tracks, nothing else shows the way.
    this.#renderer.draw(grid, this.#shown(), highlights, this.#plan.cover);
    this.#renderer.release(grid);
    const labels = this.hidden.has("Labels") ? [] : [...diagnostics.labels, ...records.labels];
    drawOverlay(this.#overlay, this.camera, labels.filter(({ layer }) => !this.hidden.has(layer)));
  }
}
