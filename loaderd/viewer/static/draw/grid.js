// A grid around the camera's target, to give depth to a scene that has no terrain.

import { COLOURS } from "./palette.js";
import { Sketch } from "./sketch.js";

const HALF_LINES = 40;

export function gridBatches({ target, distance }, height) {
  const step = 10 ** Math.round(Math.log10(distance / 10));
  const [x, , z] = target.map((value) => Math.round(value / step) * step);
  const reach = HALF_LINES * step;
  const sketch = new Sketch();
  for (let line = -HALF_LINES; line <= HALF_LINES; line++) {
    const offset = line * step;
    sketch.line([[x + offset, height, z - reach], [x + offset, height, z + reach]], COLOURS.grid);
    sketch.line([[x - reach, height, z + offset], [x + reach, height, z + offset]], COLOURS.grid);
  }
  return sketch.batches();
}
