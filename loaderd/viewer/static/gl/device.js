// WebGL's programs and buffers.
//
// A batch is plain data: {primitive, layer, origin, box, count, attributes, thingAt}. Its primitive
// is "triangles", "segments" or "dots", and its positions are relative to its origin. It is
// uploaded when it is first drawn. With a `reach`, it is left out beyond so many metres.
//
// A batch of "meshes" has no attributes, but `instances` of a `geometry`, a `material`, and maybe the `run` of
// vertices to draw. Batches share geometries and images, which are uploaded once.

import { markerMesh } from "./markers.js";
import { ATTRIBUTES, SEGMENT_CORNERS, SHADERS } from "./shaders.js";
import { makeTexture } from "./textures.js";

const WIDTHS = { colour: 4, uv: 2 }; // All others are 3.
const MATRIX_ROWS = ["rowX", "rowY", "rowZ"];
const BLEND_CUTOFF = 0.1; // Fainter texels would hide what is drawn behind them later.

/** Gives each corner of a segment its own copy of the row. Instances would be far slower without a GPU. */
function perCorner(data, width) {
  const copies = new data.constructor(data.length * SEGMENT_CORNERS);
  for (let index = 0; index < copies.length; index++) {
    copies[index] = data[Math.floor(index / (width * SEGMENT_CORNERS)) * width + (index % width)];
  }
  return copies;
}

export class Device {
  #programs = {};
  #marker;
  #uploads = new WeakMap();

  constructor(gl) {
    this.gl = gl;
    for (const [name, sources] of Object.entries(SHADERS)) this.#programs[name] = this.#link(...sources);
    const { corners, indexes } = markerMesh();
    this.#marker = {
      corners: this.#buffer(corners),
      indexes: this.#buffer(indexes, gl.ELEMENT_ARRAY_BUFFER),
      count: indexes.length,
    };
    for (const name of ["scale", "tint"]) gl.vertexAttrib3f(ATTRIBUTES[name], 1, 1, 1);
    gl.uniform1i(this.use("meshes").detail, 1);
  }

  /** Selects a program, and returns the locations of its uniforms. */
  use(name) {
    this.gl.useProgram(this.#programs[name].program);
    return this.#programs[name].uniforms;
  }

  draw(name, batch, count) {
    const { gl } = this;
    gl.bindVertexArray(this.#vertexArray(name, batch));
    if (name === "triangles") gl.drawArrays(gl.TRIANGLES, 0, count);
    else if (name === "dots") gl.drawArrays(gl.POINTS, 0, count);
    else if (name === "segments") gl.drawArrays(gl.TRIANGLES, 0, count * SEGMENT_CORNERS);
    else gl.drawElementsInstanced(gl.TRIANGLES, this.#marker.count, gl.UNSIGNED_SHORT, 0, count);
  }

  /** The program "meshes" must be in use. */
  drawMeshes(batch) {
    const { gl } = this;
    const { geometry, run, count } = batch;
    this.#useMaterial(batch.material);
    gl.uniform1i(this.#programs.meshes.uniforms.isRun, run ? 1 : 0);
    gl.bindVertexArray(this.#meshArray(batch));
    if (run) return gl.drawArraysInstanced(gl.TRIANGLES, run.first, run.count, count);
    const type = geometry.indices instanceof Uint16Array ? gl.UNSIGNED_SHORT : gl.UNSIGNED_INT;
    gl.drawElementsInstanced(geometry.mode, geometry.indices.length, type, 0, count);
  }

  /** Takes a batch, a geometry or an image. */
  release(owner) {
    const { buffers = {}, arrays = {}, texture = null } = this.#uploads.get(owner) ?? {};
    this.gl.deleteTexture(texture);
    for (const array of Object.values(arrays)) this.gl.deleteVertexArray(array);
    for (const buffer of Object.values(buffers)) this.gl.deleteBuffer(buffer);
    this.#uploads.delete(owner);
  }

  #uploadsOf(owner) {
    if (!this.#uploads.has(owner)) this.#uploads.set(owner, { buffers: {}, arrays: {} });
    return this.#uploads.get(owner);
  }

  #useMaterial({ colour, image, wrap, detail, detailScale, cutoff = 0, blend, doubleSided, unlit }) {
    const { gl } = this;
    const { uniforms } = this.#programs.meshes;
    gl.uniform4fv(uniforms.base, colour);
    gl.uniform1f(uniforms.cutoff, blend ? BLEND_CUTOFF : cutoff);
    gl.uniform1f(uniforms.detailScale, detail ? detailScale : 0);
    for (const [name, flag] of Object.entries({ hasImage: image, blends: blend, unlit })) {
      gl.uniform1i(uniforms[name], flag ? 1 : 0);
    }
    gl[doubleSided ? "disable" : "enable"](gl.CULL_FACE);
    if (detail) this.#bindImage(gl.TEXTURE1, detail);
    if (image) this.#bindImage(gl.TEXTURE0, image, wrap);
  }

  #bindImage(unit, image, { wrapS = this.gl.REPEAT, wrapT = this.gl.REPEAT } = {}) {
    const { gl } = this;
    gl.activeTexture(unit);
    gl.bindTexture(gl.TEXTURE_2D, (this.#uploadsOf(image).texture ??= makeTexture(gl, image)));
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, wrapS);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, wrapT);
  }

  #meshArray(batch) {
    const { gl } = this;
    const { buffers, arrays } = this.#uploadsOf(batch);
    if (arrays.meshes) return arrays.meshes;

    gl.bindVertexArray((arrays.meshes = gl.createVertexArray()));
    const { attributes, indices } = batch.geometry;
    const shared = this.#uploadsOf(batch.geometry).buffers;
    for (const [name, data] of Object.entries(attributes)) {
      this.#bind(name, (shared[name] ??= this.#buffer(data)), WIDTHS[name] ?? 3, gl.FLOAT, 0);
    }
    const target = gl.ELEMENT_ARRAY_BUFFER;
    if (indices) gl.bindBuffer(target, (shared.indices ??= this.#buffer(indices, target)));
    buffers.instances = this.#buffer(batch.instances);
    MATRIX_ROWS.forEach((name, row) => this.#bind(name, buffers.instances, 4, gl.FLOAT, 1, 48, 16 * row));
    return arrays.meshes;
  }

  #vertexArray(name, batch) {
    const { gl } = this;
    const { buffers, arrays } = this.#uploadsOf(batch);
    if (arrays[name]) return arrays[name];

    gl.bindVertexArray((arrays[name] = gl.createVertexArray()));
    if (name === "shapes") {
      this.#bind("corner", this.#marker.corners, 3, gl.FLOAT, 0);
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#marker.indexes);
    }
    for (const [attribute, data] of Object.entries(batch.attributes)) {
      const [width, type] = [WIDTHS[attribute] ?? 3, attribute === "colour" ? gl.UNSIGNED_BYTE : gl.FLOAT];
      buffers[attribute] ??= this.#buffer(name === "segments" ? perCorner(data, width) : data);
      this.#bind(attribute, buffers[attribute], width, type, name === "shapes" ? 1 : 0);
    }
    return arrays[name];
  }

  #bind(attribute, buffer, width, type, divisor, stride = 0, offset = 0) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.enableVertexAttribArray(ATTRIBUTES[attribute]);
    gl.vertexAttribPointer(ATTRIBUTES[attribute], width, type, false, stride, offset);
    gl.vertexAttribDivisor(ATTRIBUTES[attribute], divisor);
  }

  #buffer(data, target = this.gl.ARRAY_BUFFER) {
    const { gl } = this;
    const buffer = gl.createBuffer();
    gl.bindBuffer(target, buffer);
    gl.bufferData(target, data, gl.STATIC_DRAW);
    return buffer;
  }

  #link(vertexSource, fragmentSource) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [type, source] of [[gl.VERTEX_SHADER, vertexSource], [gl.FRAGMENT_SHADER, fragmentSource]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
    const uniforms = {};
    for (let index = 0; index < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); index++) {
      const { name } = gl.getActiveUniform(program, index);
      uniforms[name] = gl.getUniformLocation(program, name);
    }
    return { program, uniforms };
  }
}
