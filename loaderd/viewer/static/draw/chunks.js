// Makes a batch of each chunk. Its columns go to the GPU as they came, and only colours are added.

import { MARKERS } from "../gl/markers.js";
import { Box } from "../vectors.js";
import { COLOURS, materialColour, meshLook } from "./palette.js";

const LINE_STROKE = [0.02, 0.8, 1];

const packed = (colour) => new Uint32Array(Uint8ClampedArray.of(...colour, 0).buffer, 0, 1)[0];
const asBytes = (colours) => new Uint8Array(colours.buffer);

function batchColours({ head, count }, rowsPerColour, colourOf) {
  const colours = new Uint32Array(count / rowsPerColour);
  for (const batch of head.batches) {
    colours.fill(packed(colourOf(batch)), batch.first / rowsPerColour, (batch.first + batch.count) / rowsPerColour);
  }
  return asBytes(colours);
}

function triangles(chunk, isTruck) {
  const { position, normal } = chunk.columns;
  const colour = batchColours(chunk, 1, ({ material }) => materialColour(material));
  const layer = isTruck ? "Cab" : "Terrain";
  return { primitive: "triangles", layer, isGround: true, attributes: { position, normal, colour } };
}

function lines(chunk) {
  const count = chunk.count / 2;
  const [position, end, stroke] = [0, 1, 2].map(() => new Float32Array(3 * count));
  for (let line = 0; line < count; line++) {
    position.set(chunk.columns.position.subarray(6 * line, 6 * line + 3), 3 * line);
    end.set(chunk.columns.position.subarray(6 * line + 3, 6 * line + 6), 3 * line);
    stroke.set(LINE_STROKE, 3 * line);
  }
  const colour = batchColours(chunk, 2, (batch) => batch.colour);
  return { primitive: "segments", layer: "Lines", count, attributes: { position, end, stroke, colour } };
}

function models(chunk) {
  const { position, mesh, scale } = chunk.columns;
  const looks = chunk.head.meshes.map((name) => packed(meshLook(name)));
  const colours = new Uint32Array(chunk.count);
  for (let row = 0; row < chunk.count; row++) colours[row] = looks[mesh[row]];
  const attributes = { position, colour: asBytes(colours), ...(scale && { scale }) };
  return { primitive: "dots", layer: "Models", hasShapes: true, attributes };
}

/** Any other kind, such as a truck's props, has at least positions. */
function items(chunk) {
  const colour = asBytes(new Uint32Array(chunk.count).fill(packed([...COLOURS.model, MARKERS.dot])));
  return { primitive: "dots", layer: "Props", attributes: { position: chunk.columns.position, colour } };
}

const MAKERS = new Map(Object.entries({ triangles, lines, models }));

/** A batch of markers, with only some of its rows. */
export function withOnlyRows(batch, rows) {
  const attributes = {};
  for (const [name, data] of Object.entries(batch.attributes)) {
    const width = data.length / batch.count;
    const kept = (attributes[name] = new data.constructor(rows.length * width));
    for (let at = 0; at < kept.length; at++) kept[at] = data[rows[Math.floor(at / width)] * width + (at % width)];
  }
  return { ...batch, count: rows.length, attributes, thingAt: (element) => batch.thingAt(rows[element]) };
}

export function chunkBatch(chunk, isTruck) {
  return {
    origin: chunk.head.origin,
    box: Box.around(chunk.head.bounds),
    count: chunk.count,
    thingAt: (element) => ({ chunk, row: element * chunk.rowsPerThing }),
    ...(MAKERS.get(chunk.kind) ?? items)(chunk, isTruck),
  };
}
