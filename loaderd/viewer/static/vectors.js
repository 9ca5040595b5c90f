// Vectors are arrays of three doubles.

export const UP = [0, 1, 0];

export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
/** a + k b */
export const along = (a, b, k) => [a[0] + k * b[0], a[1] + k * b[1], a[2] + k * b[2]];
export const mix = (a, b, t) => along(a, subtract(b, a), t);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function unit(a) {
  const length = Math.hypot(...a) || 1;
  return [a[0] / length, a[1] / length, a[2] / length];
}

/** The box around some points. */
export class Box {
  low = [Infinity, Infinity, Infinity];
  high = [-Infinity, -Infinity, -Infinity];

  static around(points) {
    const box = new Box();
    for (const point of points) box.include(point);
    return box;
  }

  static joining(boxes) {
    return Box.around(boxes.filter((box) => !box.isEmpty).flatMap(({ low, high }) => [low, high]));
  }

  distanceFrom(point) {
    return distance(point, point.map((value, axis) => clamp(value, this.low[axis], this.high[axis])));
  }

  include(point) {
    for (let axis = 0; axis < 3; axis++) {
      if (point[axis] < this.low[axis]) this.low[axis] = point[axis];
      if (point[axis] > this.high[axis]) this.high[axis] = point[axis];
    }
  }

  get isEmpty() {
    return this.low[0] > this.high[0];
  }

  get centre() {
    return mix(this.low, this.high, 0.5);
  }

  get radius() {
    return distance(this.low, this.high) / 2;
  }
}
