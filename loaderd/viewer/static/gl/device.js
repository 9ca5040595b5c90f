// WebGL's programs and buffers.
//
// A batch is plain data: {primitive, layer, origin, box, count, attributes, thingAt}. Its primitive
// is "triangles", "segments" or "dots", and its positions are relative to its origin. It is
// uploaded when it is first drawn. With a `reach`, it is left out beyond so many metres.

import { markerMesh } from "./markers.js";
import { ATTRIBUTES, SEGMENT_CORNERS, SHADERS } from "./shaders.js";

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
    gl.vertexAttrib3f(ATTRIBUTES.scale, 1, 1, 1);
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

  release(batch) {
    const { buffers = {}, arrays = {} } = this.#uploads.get(batch) ?? {};
    for (const array of Object.values(arrays)) this.gl.deleteVertexArray(array);
    for (const buffer of Object.values(buffers)) this.gl.deleteBuffer(buffer);
    this.#uploads.delete(batch);
  }

  #vertexArray(name, batch) {
    const { gl } = this;
    if (!this.#uploads.has(batch)) this.#uploads.set(batch, { buffers: {}, arrays: {} });
    const { buffers, arrays } = this.#uploads.get(batch);
    if (arrays[name]) return arrays[name];

    gl.bindVertexArray((arrays[name] = gl.createVertexArray()));
    if (name === "shapes") {
      this.#bind("corner", this.#marker.corners, 3, gl.FLOAT, 0);
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#marker.indexes);
    }
    for (const [attribute, data] of Object.entries(batch.attributes)) {
      const [width, type] = attribute === "colour" ? [4, gl.UNSIGNED_BYTE] : [3, gl.FLOAT];
      buffers[attribute] ??= this.#buffer(name === "segments" ? perCorner(data, width) : data);
      this.#bind(attribute, buffers[attribute], width, type, name === "shapes" ? 1 : 0);
    }
    return arrays[name];
  }

  #bind(attribute, buffer, width, type, divisor) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.enableVertexAttribArray(ATTRIBUTES[attribute]);
    gl.vertexAttribPointer(ATTRIBUTES[attribute], width, type, false, 0, 0);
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
