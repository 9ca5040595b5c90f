// Keeps the batches of a scene, and draws them when something has changed.

import { Camera } from "./camera.js";
import { chunkBatch } from "./draw/chunks.js";
import { gridBatches } from "./draw/grid.js";
import { Renderer } from "./gl/renderer.js";
import { drawOverlay } from "./ui/overlay.js";
import { Box } from "./vectors.js";

const HIGHLIGHTS = { removed: [0.45, 0.45, 0.5, 0.55], added: [1, 0.1, 0.65, 0.9], selected: [0, 0.85, 1, 0.85] };

// Chunks come in thousands, and each makes a frame dearer. So frames get rarer, or they would slow the stream.
const chunkDelayMs = (chunks) => 200 + 2 * chunks;

export class Picture {
  camera = new Camera(() => this.#moved());
  hidden = new Set(); // of layers
  layers = new Set();
  onMove = () => {};
  #renderer;
  #overlay;
  #records = { batches: [], labels: [], box: new Box() };
  #chunks = new Map();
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

  /** Around the records or, with `everything`, the chunks too. */
  box(everything) {
    const boxes = [...this.#records.batches, ...(everything ? this.#chunks.values() : [])].map(({ box }) => box);
    return Box.around(boxes.flatMap(({ low, high }) => [low, high]));
  }

  setRecords(sketch) {
    this.#renderer.release(this.#records.batches);
    this.#records = { batches: sketch.batches(), labels: sketch.labels.sort((a, b) => b.reach - a.reach), box: sketch.box };
    for (const { layer } of this.#records.batches) this.layers.add(layer);
    if (sketch.labels.length) this.layers.add("Labels");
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

  removeChunks(keys = [...this.#chunks.keys()]) {
    this.#renderer.release(keys.map((key) => this.#chunks.get(key)));
    for (const key of keys) this.#chunks.delete(key);
    this.redraw();
  }

  /** `name` is "selected", "added" or "removed". Without a sketch, that highlight goes. */
  highlight(name, sketch) {
    this.#renderer.release(this.#highlights[name] ?? []);
    this.#highlights[name] = sketch?.batches().map((batch) => ({ ...batch, reach: Infinity })) ?? [];
    this.redraw();
  }

  /** Returns the {thing, depth} at a pixel, or null. */
  pick(x, y) {
    const hit = this.#renderer.pick(this.#shown(), x, y);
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
    return [...this.#records.batches, ...this.#chunks.values()].filter(({ layer }) => !this.hidden.has(layer));
  }

  #draw() {
    const { box, labels } = this.#records;
    const grid = gridBatches(this.camera, box.isEmpty ? 0 : box.low[1]);
    const highlights = Object.entries(HIGHLIGHTS).map(([name, colour]) => ({
      colour,
      batches: this.#highlights[name] ?? [],
    }));
    this.#renderer.draw(grid, this.#shown(), highlights);
    this.#renderer.release(grid);
    const shown = this.hidden.has("Labels") ? [] : labels.filter(({ layer }) => !this.hidden.has(layer));
    drawOverlay(this.#overlay, this.camera, shown);
  }
}
