// Draws records and single things into sketches. A `world` is {records, nodes}, and maybe a `legend`.

import { COLOURS } from "./palette.js";
import { RAILWAY } from "./railway.js";
import { Sketch } from "./sketch.js";
import { TRUCK } from "./truck.js";

const LOOKS = new Map(Object.entries({ ...RAILWAY, ...TRUCK }));
const NODE_FIELDS = ["nodes", "node", "axle1", "axle2"];
const MOST_RELATED = 300;

function drawRecord(sketch, record, world) {
  const [layer, draw] = LOOKS.get(record.kind) ?? [];
  Object.assign(sketch, { layer, record });
  draw?.(sketch, record, world);
}

export function sketchRecords(world) {
  const sketch = new Sketch();
  for (const record of world.records.values()) drawRecord(sketch, record, world);
  return sketch;
}

/** The records that one names, such as an event's targets or a trainset's vehicles. */
function related(record, { records, nodes }) {
  const strings = (value) => (value && typeof value === "object" ? Object.values(value).flatMap(strings) : [value]);
  const named = strings(record.vehicles ?? record).map((value) => records.get(value));
  const numbered = NODE_FIELDS.flatMap((field) => record[field] ?? []).map((index) => nodes[index]);
  return [...named, ...numbered].filter(Boolean);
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
