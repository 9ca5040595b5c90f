// Draws batches, and finds what is under a pixel.

import { GENERATED } from "../draw/sketch.js";
import { Device } from "./device.js";
import { blockFormats } from "./textures.js";

const NONE = [0, 0, 0, 0];
const NEAR_PLANE = 0.01; // of the distance to the camera's target
const MARKER_REACH = 40; // metres that a marker may stand out of its batch's box
const MOST_SHAPES = 10_000; // The nearest so many markers are shapes, and the others dots.
const SHAPE_PIXELS = 0.3; // A metre must cover this much for a shape to be worth drawing.
const DOTS_PER_PIXEL = 0.5; // A far batch of markers is thinned to this, over the area that it covers.
const PICK_RADIUS = 5;
const PICK_SIZE = 2 * PICK_RADIUS + 1;

const sharedBy = ({ geometry, material }) => (geometry ? [geometry, material.image, material.detail] : []);

export class Renderer {
  showsFarDots = false;
  #gl;
  #device;
  #pickTarget;

  constructor(canvas, camera) {
    this.canvas = canvas;
    this.camera = camera;
    this.#gl = canvas.getContext("webgl2");
    if (!this.#gl) throw new Error("This browser has no WebGL 2, which the preview needs.");
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#prepare();
      camera.onMove();
    });
    this.#prepare();
  }

  get takesBlocks() {
    return blockFormats(this.#gl) !== null;
  }

  /** Frees some batches, and the geometries and images of theirs that the `kept` ones do not use. */
  release(batches, kept = []) {
    const needed = new Set(kept.flatMap(sharedBy));
    for (const each of [...batches, ...batches.flatMap(sharedBy)]) if (!needed.has(each)) this.#device.release(each);
  }

  /**
   * `backdrop` lies behind the batches. `highlights`, each {batches, colour, growth}, show through them.
   * `cover` is a plan's, or null.
   */
  draw(backdrop, batches, highlights, cover) {
    const gl = this.#gl;
    const { canvas, camera } = this;
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const frame = [0, 0, camera.width, camera.height];
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.disable(gl.DEPTH_TEST);
    this.#paint(this.#visible(backdrop, frame), devicePixelRatio);
    gl.enable(gl.DEPTH_TEST);
    const visible = this.#visible(batches, frame);
    const blending = (kind) => visible.filter(({ batch }) => (batch.material?.blend || null) === kind);
    this.#paint(blending(null), devicePixelRatio, { cover });
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE, gl.ZERO, gl.ONE);
    gl.depthMask(false);
    this.#paint(blending("add"), devicePixelRatio);
    gl.depthMask(true);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.#paint(blending("mix").reverse(), devicePixelRatio);
    gl.disable(gl.DEPTH_TEST);
    for (const each of highlights) this.#paint(this.#visible(each.batches, frame), devicePixelRatio, each);
    gl.disable(gl.BLEND);
  }

  /** Returns {batch, element, depth} of what is drawn at a pixel or close to it, or null. */
  pick(batches, x, y) {
    const gl = this.#gl;
    const { width, height } = this.camera;
    const [left, top] = [Math.floor(x) - PICK_RADIUS, Math.floor(y) - PICK_RADIUS];
    const visible = this.#visible(batches, [left - 20, top - 20, left + PICK_SIZE + 20, top + PICK_SIZE + 20]);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#pickTarget);
    gl.viewport(-left, top + PICK_SIZE - height, width, height);
    gl.clearBufferuiv(gl.COLOR, 1, [0, 0, 0, 0]);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
    this.#paint(visible, 1);
    const pixels = new Uint32Array(PICK_SIZE * PICK_SIZE * 4);
    gl.readPixels(0, 0, PICK_SIZE, PICK_SIZE, gl.RGBA_INTEGER, gl.UNSIGNED_INT, pixels);

    // A line or a marker near the pointer beats the ground right under it.
    const depths = new Float32Array(pixels.buffer);
    let best = null;
    for (let pixel = 0; pixel < PICK_SIZE * PICK_SIZE; pixel++) {
      const batch = visible[pixels[4 * pixel] - 1]?.batch;
      if (!batch) continue;
      const away = Math.hypot((pixel % PICK_SIZE) - PICK_RADIUS, Math.floor(pixel / PICK_SIZE) - PICK_RADIUS);
      const cost = away + (batch.isGround ? PICK_RADIUS : 0);
      if (!best || cost < best.cost) {
        best = { batch, element: pixels[4 * pixel + 1], depth: depths[4 * pixel + 2], cost };
      }
    }
    return best;
  }

  #prepare() {
    const gl = this.#gl;
    this.#device = new Device(gl);
    gl.depthFunc(gl.LEQUAL);
    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.#pickTarget = gl.createFramebuffer()));
    for (const [attachment, format] of [
      [gl.COLOR_ATTACHMENT1, gl.RGBA32UI],
      [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24],
    ]) {
      const storage = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, storage);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, PICK_SIZE, PICK_SIZE);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, storage);
    }
    gl.drawBuffers([gl.NONE, gl.COLOR_ATTACHMENT1]);
    gl.readBuffer(gl.COLOR_ATTACHMENT1);
  }

  /** The batches that may show within a rectangle of pixels, nearest first, and how much of each to draw. */
  #visible(batches, [left, top, right, bottom]) {
    const { camera } = this;
    const { focal, width, height } = camera;
    const slopes = [left - width / 2, right - width / 2, height / 2 - bottom, height / 2 - top].map((at) => at / focal);
    const beyond = (offset, depth, slope) => (offset - slope * depth) / Math.hypot(1, slope);
    const visible = [];
    for (const batch of batches) {
      const [x, y, depth] = camera.relative(batch.box.centre);
      const radius = batch.box.radius + MARKER_REACH;
      const outside = Math.max(
        -depth,
        -beyond(x, depth, slopes[0]),
        beyond(x, depth, slopes[1]),
        -beyond(y, depth, slopes[2]),
        beyond(y, depth, slopes[3]),
      );
      const range = Math.hypot(x, y, depth);
      const reach = this.showsFarDots && batch.primitive === "dots" ? Infinity : (batch.reach ?? Infinity);
      if (outside >= radius || range - radius > reach) continue;
      visible.push({ batch, radius, range, count: batch.count });
    }
    visible.sort((a, b) => a.range - b.range);

    let shapes = 0;
    for (const each of visible.filter(({ batch }) => batch.hasShapes)) {
      const pixelsPerMetre = focal / Math.max(each.range - each.radius, 1);
      each.count = Math.min(each.count, Math.ceil(DOTS_PER_PIXEL * (each.radius * pixelsPerMetre) ** 2) + 8);
      each.solid = pixelsPerMetre > SHAPE_PIXELS && (shapes += each.count) <= MOST_SHAPES;
    }
    return visible;
  }

  #paint(visible, pixelRatio, { colour = NONE, growth = 0, cover = null } = {}) {
    const gl = this.#gl;
    const { camera } = this;
    const view = [0, 1, 2].flatMap((axis) => [camera.right[axis], camera.up[axis], -camera.back[axis]]);
    for (const program of ["meshes", "shapes", "triangles", "segments", "dots"]) {
      const uniforms = this.#device.use(program);
      gl.uniformMatrix3fv(uniforms.view, false, view);
      gl.uniform2f(uniforms.screen, camera.width, camera.height);
      gl.uniform1f(uniforms.focal, camera.focal);
      gl.uniform1f(uniforms.near, camera.distance * NEAR_PLANE);
      gl.uniform1f(uniforms.pixelRatio, pixelRatio);
      gl.uniform4fv(uniforms.highlight, colour);
      gl.uniform1f(uniforms.growth, growth);
      visible.forEach(({ batch, count, solid }, index) => {
        if (program === "shapes" ? !solid : program !== batch.primitive) return;
        gl.uniform3fv(uniforms.origin, camera.relative(batch.origin));
        gl.uniform1ui(uniforms.batch, index + 1);
        if (program === "dots") gl.uniform1i(uniforms.solid, solid ? 1 : 0);
        const radius = batch.standsFor === GENERATED && cover?.radii[batch.layer];
        gl.uniform4fv(uniforms.cover, radius ? [...camera.relative(cover.centre), radius] : NONE);
        if (program === "meshes") this.#device.drawMeshes(batch);
        else this.#device.draw(program, batch, count);
      });
      gl.disable(gl.CULL_FACE);
    }
  }
}
