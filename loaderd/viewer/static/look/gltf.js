// Reads the meshes and materials that the daemon writes. It is no general glTF reader.

import { parseJson } from "../connection.js";
import { Box } from "../vectors.js";

const JSON_START = 20;
const CHUNK_HEADER = 8;
const EVERY_PART = 1; // the scene that has all levels of detail
const ARRAYS = { 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array };
const ATTRIBUTES = { POSITION: "position", NORMAL: "normal", TEXCOORD_0: "uv", COLOR_0: "tint" };
const GAMMA = 1 / 2.2; // Colours are linear, and multiply images that are not.

/** Returns {parts, box, radius, farthest}. A part has its `extras`, `triangles` and `primitives`. */
export function readMesh(bytes) {
  const jsonEnd = JSON_START + new DataView(bytes.buffer, bytes.byteOffset).getUint32(12, true);
  const document = parseJson(bytes.subarray(JSON_START, jsonEnd));
  const box = new Box();

  function array(index) {
    const { bufferView, componentType } = document.accessors[index];
    const { byteOffset, byteLength } = document.bufferViews[bufferView];
    const Type = ARRAYS[componentType];
    const start = bytes.byteOffset + jsonEnd + CHUNK_HEADER + byteOffset;
    return new Type(bytes.buffer, start, byteLength / Type.BYTES_PER_ELEMENT);
  }

  function primitive({ attributes, indices, mode, material }) {
    const { min, max } = document.accessors[attributes.POSITION];
    box.include(min);
    box.include(max);
    const columns = Object.entries(attributes).map(([name, index]) => [ATTRIBUTES[name], array(index)]);
    return { geometry: { attributes: Object.fromEntries(columns), indices: array(indices), mode }, material };
  }

  const nodes = (document.scenes[EVERY_PART].nodes ?? []).map((index) => document.nodes[index]);
  const parts = nodes.filter((node) => "mesh" in node).map(({ mesh, extras }) => {
    const primitives = document.meshes[mesh].primitives.map(primitive);
    const triangles = primitives.reduce((sum, { geometry }) => sum + geometry.indices.length / 3, 0);
    return { far: Infinity, ...extras, primitives, triangles };
  });
  const radius = box.isEmpty ? 0 : Math.hypot(...box.centre) + box.radius;
  return { parts, box, radius, farthest: Math.max(0, ...parts.filter(({ shown }) => shown).map(({ far }) => far)) };
}

/** Returns the materials of a skin, or the one of a `material` asset. Their images are names. */
export function readMaterials(bytes) {
  const { materials = [], textures, samplers, images } = parseJson(bytes);
  return materials.map(({ name, pbrMetallicRoughness: surface, extras, ...material }) => {
    const texture = textures?.[surface.baseColorTexture?.index];
    const [red, green, blue, alpha] = surface.baseColorFactor;
    return {
      name,
      colour: [red ** GAMMA, green ** GAMMA, blue ** GAMMA, alpha],
      image: texture && images[texture.source].name,
      wrap: texture && samplers[texture.sampler],
      detail: extras.detail_image,
      detailScale: extras.detail_scale ?? 1,
      cutoff: material.alphaCutoff ?? 0,
      blend: material.alphaMode === "BLEND" && (extras.alpha === "add" ? "add" : "mix"),
      doubleSided: material.doubleSided,
      unlit: Boolean(material.extensions?.KHR_materials_unlit),
    };
  });
}
