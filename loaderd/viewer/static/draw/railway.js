// How the records of sceneries and routes look. Each entry is a layer and a function that draws.

import { MARKERS } from "../gl/markers.js";
import { isSwitch } from "../things.js";
import { UP, along, distance, mix } from "../vectors.js";
import { beside, pathPoints, stretch } from "./curves.js";
import { COLOURS } from "./palette.js";
import { GENERATED } from "./sketch.js";

const STANDARD_GAUGE = 1.435;
const RAIL = { metres: 0.1, pixels: 0.9, pull: 3 };
const WIRE = { metres: 0.02, pixels: 0.7, pull: 3 };
const REACH = { carrier: 1000, body: 3000, ribbon: 8000, spot: 15_000 }; // metres

function ribbon(sketch, points, colour, { from, to, height }) {
  const [left, right] = [beside(points, from, height), beside(points, to, height)];
  sketch.within(REACH.ribbon, () => {
    for (let index = 1; index < points.length; index++) {
      sketch.face([left[index - 1], right[index - 1], right[index], left[index]], colour);
    }
  });
}

/** The line along a bed's middle is what remains of it from afar. */
function bed(sketch, points, colour, width, height) {
  ribbon(sketch, points, colour, { from: -width / 2, to: width / 2, height });
  sketch.line(beside(points, 0, height), colour, { pixels: 3, pull: 1.5 });
}

/** An invisible track has no mesh, so it stays in the real look. */
function track(sketch, record) {
  sketch.standsFor = record.look === null ? null : GENERATED;
  for (const path of record.paths) {
    const points = pathPoints(path);
    if (record.category === "road" || record.category === "water") {
      bed(sketch, points, COLOURS[record.category], record.width, 0);
      continue;
    }
    const gauge = record.width || path.sections?.[0]?.gauge || STANDARD_GAUGE;
    const [colour, height] = isSwitch(record) ? [COLOURS.switch, -0.12] : [COLOURS.ballast, -0.15];
    bed(sketch, points, colour, gauge + 1.9, height);
    for (const side of [-0.5, 0.5]) sketch.line(beside(points, side * gauge), COLOURS.rail, RAIL);
  }
}

/** These are no part of a track's outline. */
export function trackMarks(sketch, record) {
  sketch.standsFor = null;
  if (isSwitch(record)) switchMark(sketch, record);
  if (record.category !== "road" && record.category !== "water") looseEnds(sketch, record);
}

function switchMark(sketch, { paths: [{ start }], name }) {
  sketch.layer = "Switches";
  sketch.within(REACH.spot, () => sketch.dot(start, COLOURS.switch));
  sketch.label(start, name, 600);
}

/** The paths of a switch share their start, so one joint there serves both. */
function looseEnds(sketch, record) {
  sketch.layer = "Loose ends";
  const ends = record.paths.flatMap(({ start, end, start_joins, end_joins }, index) => [
    !start_joins && !(isSwitch(record) && index > 0) && start,
    !end_joins && end,
  ]);
  for (const end of ends.filter(Boolean)) sketch.within(REACH.spot, () => sketch.dot(end, COLOURS.looseEnd));
}

function traction(sketch, record) {
  sketch.standsFor = record.visible ? GENERATED : null;
  sketch.line([record.start, record.end], COLOURS.wire, WIRE);
  if (record.wires > 1) sketch.within(REACH.carrier, () => carrierWire(sketch, record));
}

function carrierWire(sketch, { start, end, carrier_start, carrier_end, sag, spans }) {
  const steps = Math.min(Math.max(spans, 4), 8);
  const carrier = Array.from({ length: steps + 1 }, (_, step) => {
    const t = step / steps;
    const point = along(mix(carrier_start, carrier_end, t), UP, -4 * sag * t * (1 - t));
    if (spans && t > 0 && t < 1) sketch.line([mix(start, end, t), point], COLOURS.wire, { ...WIRE, pixels: 0.3 });
    return point;
  });
  sketch.line(carrier, COLOURS.wire, { ...WIRE, pixels: 0.5 });
}

function vehicle(sketch, record) {
  const { matrix, position, forward } = record;
  if (!matrix) return;
  const [side, up] = [matrix.slice(0, 3), matrix.slice(4, 7)];
  const at = (x, y, z) => along(along(along(position, side, x), up, y), forward, z);
  const leads = record.engine ?? (record.driver === "head" || record.driver === "rear");
  const colour = leads ? COLOURS.engine : COLOURS.car;
  const [half, width, height] = [record.length * 0.48, (record.width || 2.9) / 2, record.height || 4];

  // The body is a stack of rectangles, each with a height, a half width and how far its nose is cut back.
  const levels = [[0.05, 0.8, 0.4], [0.25, 1, 0], [0.58, 1, 0], [0.76, 1, 0.3], [0.88, 1, 0.5], [1, 0.55, 1.2]];
  const bands = [COLOURS.rail, colour, COLOURS.window, colour, colour];
  const rings = levels.map(([y, x, cut]) => {
    const nose = half - Math.min(cut, half / 2) * (leads ? 1 : 0.1);
    return [[-x, -half], [x, -half], [x, nose], [-x, nose]].map(([a, z]) => at(a * width, y * height, z));
  });
  sketch.standsFor = record.id;
  sketch.within(REACH.body, () => {
    bands.forEach((band, level) => {
      const [low, high] = [rings[level], rings[level + 1]];
      for (let a = 0, b = 3; a < 4; b = a++) sketch.face([low[a], low[b], high[b], high[a]], band);
    });
    sketch.face(rings.at(-1), colour);
  });
  sketch.standsFor = null;
  sketch.line([at(0, height * 0.4, -half * 0.85), at(0, height * 0.4, half * 0.85)], colour, { pixels: 6, pull: 6 });
  if (leads) sketch.dot(at(0, height, 0), colour);
  sketch.label(at(0, height, 0), record.name, leads ? 1e6 : 150);
}

/** A platform or a siding is two items. Each draws the half that is nearer to it. */
function span(sketch, record, { records }) {
  const colour = COLOURS[record.kind];
  const isPlatform = record.kind === "platform";
  const other = records.get(record.other_end);
  const path = records.get(record.track)?.paths[0];
  if (!record.position) return;
  if (path && other?.track === record.track) {
    const ends = [record.distance, (record.distance + other.distance) / 2].sort((a, b) => a - b);
    const points = stretch(pathPoints(path), ...ends);
    if (isPlatform) ribbon(sketch, points, colour, { from: -2.6, to: 2.6, height: -0.25 });
    sketch.line(beside(points, 0, -0.15), colour, isPlatform ? { pixels: 7, pull: 1 } : { pixels: 3, pull: 1.75 });
  }
  if (isPlatform) sketch.dot(record.position, colour);
  else sketch.within(REACH.spot, () => sketch.dot(record.position, colour, MARKERS.smallDot));
  if (other?.position && other.number < record.number) return;
  sketch.label(record.position, record.station || record.name, record.station ? 5e5 : 800);
}

function trainPath(sketch, { nodes }, { records }) {
  for (const node of nodes) {
    const [from, to] = [node.position, nodes[node.next_main]?.position];
    const path = records.get(node.track)?.paths[0];
    if (!from || !to || !path) continue;
    const points = pathPoints(path);
    const ends = [from, to].map((point) => distanceAlong(points, point)).sort((a, b) => a - b);
    sketch.line(beside(stretch(points, ...ends), 0, -0.1), COLOURS.path, { metres: 0.9, pixels: 4.5, pull: 2 });
  }
}

/** How far along a line its nearest point to `point` is. */
function distanceAlong(points, point) {
  let [reached, best, nearest] = [0, 0, Infinity];
  for (let index = 1; index < points.length; index++) {
    const [a, b] = [points[index - 1], points[index]];
    const length = distance(a, b);
    if (!length) continue;
    const foot = (distance(point, a) ** 2 - distance(point, b) ** 2 + length ** 2) / (2 * length);
    const within = Math.min(Math.max(foot, 0), length);
    const away = distance(point, mix(a, b, within / length));
    if (away < nearest) [best, nearest] = [reached + within, away];
    reached += length;
  }
  return best;
}

const spot = (colour, marker, reach) => (sketch, record) => {
  if (!record.position || record.implicit) return;
  sketch.within(REACH.spot, () => sketch.dot(record.position, colour, marker));
  if (reach) sketch.label(record.position, record.name, reach);
};

const logic = ["Logic", spot(COLOURS.logic, MARKERS.smallDot, 120)];
const item = ["Track items", spot(COLOURS.item, MARKERS.smallDot)];

export const RAILWAY = {
  track: ["Tracks", track],
  junction: ["Switches", spot(COLOURS.switch, MARKERS.dot)],
  traction: ["Wires", traction],
  tractionpowersource: ["Wires", spot(COLOURS.wire, MARKERS.dot, 600)],
  dynamic: ["Trains", vehicle],
  path: ["Path", trainPath],
  platform: ["Platforms", span],
  siding: ["Sidings", span],
  signal: ["Signals", spot(COLOURS.signal, MARKERS.smallDot)],
  anchor: ["Models", (sketch, { position, name }) => sketch.label(along(position, UP, 6), name, 600)],
  memcell: logic,
  eventlauncher: logic,
  sound: logic,
  camera: logic,
  speedpost: item,
  levelcrossing: item,
  crossover: item,
  soundregion: item,
  pickup: item,
  hazard: item,
};
