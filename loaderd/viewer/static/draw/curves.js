// Turns a track's path into points.

import { UP, along, clamp, cross, distance, mix, subtract, unit } from "../vectors.js";

const TOLERANCE = 0.02; // metres between a curve and its chords
const MOST_STEPS = 48;

const stepsFor = (bulge) => clamp(Math.ceil(Math.sqrt(bulge / TOLERANCE)), 1, MOST_STEPS);

function bezierPoints([a, b, c, d]) {
  const steps = stepsFor(Math.max(distance(b, mix(a, c, 0.5)), distance(c, mix(b, d, 0.5))) * 1.5);
  return Array.from({ length: steps + 1 }, (_, step) => {
    const t = step / steps;
    const middle = mix(b, c, t);
    return mix(mix(mix(a, b, t), middle, t), mix(middle, mix(c, d, t), t), t);
  });
}

/** All but its end, which is the next section's start. */
function sectionPoints({ start, forward, right, length, curvature }) {
  if (!curvature) return [start];
  const steps = stepsFor((Math.abs(curvature) * length * length) / 8);
  return Array.from({ length: steps }, (_, step) => {
    const angle = (curvature * length * step) / steps;
    return along(along(start, forward, Math.sin(angle) / curvature), right, (1 - Math.cos(angle)) / curvature);
  });
}

export function pathPoints(path) {
  if (path.bezier) return bezierPoints(path.bezier.points);
  return [...(path.sections?.flatMap(sectionPoints) ?? [path.start]), path.end];
}

/** The same line, moved to its right and up. */
export function beside(points, sideways, upward = 0) {
  return points.map((point, index) => {
    const before = unit(subtract(point, points[index - 1] ?? point));
    const after = unit(subtract(points[index + 1] ?? point, point));
    return along(along(point, unit(cross(along(before, after, 1), UP)), sideways), UP, upward);
  });
}

/** The part of a line between two distances along it. */
export function stretch(points, from, to) {
  const part = [];
  let reached = 0;
  for (let index = 1; index < points.length; index++) {
    const [a, b] = [points[index - 1], points[index]];
    const length = distance(a, b);
    if (length && reached + length > from && reached < to) {
      if (!part.length) part.push(mix(a, b, Math.max(0, (from - reached) / length)));
      part.push(mix(a, b, Math.min(1, (to - reached) / length)));
    }
    reached += length;
  }
  return part;
}
