// Draws records and single things into sketches. A `world` is {records, nodes}, and maybe a `legend`.

import { MARKERS } from "../gl/markers.js";
import { namedBy } from "../relations.js";
import { COLOURS } from "./palette.js";
import { RAILWAY, trackMarks } from "./railway.js";
import { Sketch } from "./sketch.js";
import { TRUCK } from "./truck.js";

const LOOKS = new Map(Object.entries({ ...RAILWAY, ...TRUCK }));
const MOST_RELATED = 300;

function drawRecord(sketch, record, world) {
  const [layer, draw] = LOOKS.get(record.kind) ?? [];
  Object.assign(sketch, { layer, thing: { record }, standsFor: null });
  draw?.(sketch, record, world);
}

export function sketchRecords(world) {
  const sketch = new Sketch();
  for (const record of world.records.values()) {
    drawRecord(sketch, record, world);
    if (record.kind === "track") trackMarks(sketch, record);
  }
  return sketch;
}

/** A ring around the place of each. A gap between tracks is too small to see, so it also gets a label. */
export function sketchDiagnostics(diagnostics) {
  const sketch = new Sketch();
  sketch.layer = "Diagnostics";
  for (const diagnostic of diagnostics.filter(({ position }) => position)) {
    sketch.thing = { diagnostic };
    sketch.dot(diagnostic.position, COLOURS[diagnostic.severity], MARKERS.ring);
    if (diagnostic.code === "near-miss") sketch.label(diagnostic.position, "near miss", Infinity);
  }
  return sketch;
}

/** A preset stands where it is used. */
function related(record, world) {
  if (record.kind === "preset") return [...world.records.values()].filter(({ preset }) => preset === record.name);
  return namedBy(record.vehicles ?? record, world);
}

/** A record that has no look of its own stands where the records that it names do. */
function outlineRecord(sketch, first, world) {
  const queue = new Set([first]);
  for (const record of queue) {
    if (LOOKS.has(record.kind) && record.kind !== "anchor") drawRecord(sketch, record, world);
    else if (record.position) sketch.dot(record.position, COLOURS.item);
    else if (queue.size < MOST_RELATED) for (const next of related(record, world)) queue.add(next);
  }
}

function outlinePoints(sketch, points) {
  if (points.length === 1) sketch.dot(points[0], COLOURS.item);
  else sketch.line(points.length === 2 ? points : [...points, points[0]], COLOURS.item);
}

/** The shapes of some things, to highlight them or to fly to them. A thing may also be {points}. */
export function sketchOutlines(things, world) {
  const sketch = new Sketch();
  for (const thing of things) {
    if (thing.record) outlineRecord(sketch, thing.record, world);
    else if (thing.chunk) outlinePoints(sketch, thing.chunk.points(thing.row));
    else if (thing.points) outlinePoints(sketch, thing.points);
    else if (thing.diagnostic.position) outlinePoints(sketch, [thing.diagnostic.position]);
  }
  return sketch;
}
