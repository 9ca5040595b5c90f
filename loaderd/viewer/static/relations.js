// How things bear on each other: what one names, what uses it, and what shares its place.

import { keyOf, pointsOf } from "./things.js";
import { distance } from "./vectors.js";

const NODE_FIELDS = new Set([
  ...["nodes", "node", "first_node", "axle1", "axle2", "arm", "rigidity", "centre", "back", "left", "ref"],
  ...["rail", "forset", "axis", "base", "rotating", "wheel1", "wheel2", "emitter"],
]);
const NO_USE = new Set(["id", "start_joins", "end_joins", "other_end", "trigger", "unresolved"]);
const AT_A_JOINT = ["near-miss", "joint-on-cell-border"];
const SAME_PLACE = { truck: 0.005, scenery: 1 }; // metres

/** The record that a field's value stands for, if any. */
export function referent(key, value, { records, nodes }) {
  if (typeof value === "number") return NODE_FIELDS.has(key) ? nodes[value] : undefined;
  return records.get(key === "preset" ? `preset:${value}` : value);
}

/** The records that one names, such as an event's targets or a beam's nodes. */
export function namedBy(record, world) {
  const named = new Set();
  function visit(key, value) {
    if (value === null || NO_USE.has(key)) return;
    if (Array.isArray(value)) for (const each of value) visit(key, each);
    else if (typeof value === "object") for (const inner in value) visit(inner, value[inner]);
    else named.add(referent(key, value, world));
  }
  visit("", record);
  named.delete(undefined);
  return [...named];
}

/** Maps each id to the records that use it. An event that is bound by its name is used by its trigger. */
export function indexUsers(scene) {
  const uses = [];
  for (const record of scene.records.values()) {
    for (const { id } of namedBy(record, scene)) uses.push([id, record]);
    const trigger = scene.records.get(record.trigger?.record);
    if (trigger) uses.push([record.id, trigger]);
  }
  return Map.groupBy(uses, ([id]) => id);
}

/** Events know a model by its anchor. */
export function usersOf({ record, chunk, row }, scene) {
  const id = record?.id ?? (chunk?.kind === "models" && `anchor:${chunk.fields(row).name ?? ""}`);
  return (scene.users.get(id) ?? []).map(([, user]) => ({ record: user }));
}

/** The track or wire that a diagnostic stands in. The daemon gives it the position of that one's start. */
export function subjectOf({ code, position }, { records }) {
  if (!position || AT_A_JOINT.includes(code)) return null;
  const startsHere = (record) => {
    const start = record.kind === "traction" ? record.start : record.kind === "track" && record.paths[0].start;
    return start && distance(start, position) === 0;
  };
  return [...records.values()].find(startsHere) ?? null;
}

function* rowsNear(point, reach, { chunks }) {
  for (const chunk of chunks.values()) {
    const [low, high] = chunk.head.bounds;
    const isInside = point.every((value, axis) => low[axis] - reach <= value && value <= high[axis] + reach);
    if (!isInside || chunk.rowsPerThing > 1) continue;
    const [x, { position }] = [point[0] - chunk.head.origin[0], chunk.columns];
    for (let row = 0; row < chunk.count; row++) if (Math.abs(position[3 * row] - x) <= reach) yield { chunk, row };
  }
}

/** All that stands where a thing does, itself included, in an order that is the same for each of them. */
export function sharingPlace(thing, scene, diagnostics) {
  const points = pointsOf(thing, scene);
  if (!points.length) return [thing];
  const reach = scene.isTruck ? SAME_PLACE.truck : SAME_PLACE.scenery;
  const covers = (some, others) => some.every((a) => others.some((b) => distance(a, b) <= reach));
  const isHere = (other) => {
    const others = pointsOf(other, scene);
    return others.length === points.length && covers(points, others) && covers(others, points);
  };
  const records = [...scene.records.values()].filter(({ kind, implicit }) => kind !== "anchor" && !implicit);
  const found = [
    ...records.map((record) => ({ record })),
    ...rowsNear(points[0], reach, scene),
    ...diagnostics.map((diagnostic) => ({ diagnostic })),
  ].filter(isHere);
  return found.some((each) => keyOf(each) === keyOf(thing)) ? found : [thing, ...found];
}
