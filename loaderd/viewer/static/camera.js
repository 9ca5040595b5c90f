// A camera that circles a target. All of it is in doubles; only offsets from the eye reach the GPU.

import { along, clamp, cross, distance, dot, mix, subtract } from "./vectors.js";

export const TOP_DOWN = Math.PI / 2;
const HALF_FIELD = Math.tan((20 * Math.PI) / 180);
const NEAREST = 0.2;
const FARTHEST = 1e7;
const FLIGHT_MS = 700;

export class Camera {
  target = [0, 0, 0];
  distance = 1000;
  yaw = 0; // At 0 it looks towards -z.
  pitch = TOP_DOWN;
  width = 1; // in CSS pixels, like all sizes on the screen
  height = 1;
  #flight = null;

  constructor(onMove) {
    this.onMove = onMove;
    this.#derive();
  }

  get pose() {
    return { target: this.target, distance: this.distance, yaw: this.yaw, pitch: this.pitch };
  }

  /** How many pixels a metre covers, one metre away. */
  get focal() {
    return this.height / 2 / HALF_FIELD;
  }

  set(pose) {
    this.#flight = null;
    this.#place(pose);
  }

  flyTo(pose) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.set(pose);
    const to = { ...(this.#flight?.to ?? this.pose), ...pose };
    to.yaw -= Math.round((to.yaw - this.yaw) / (2 * Math.PI)) * 2 * Math.PI;
    this.#flight = { from: this.pose, to, since: performance.now() };
    this.onMove();
  }

  /** Moves one frame along a flight. A long one rises on its way, so that the eye can follow. */
  advance(now) {
    if (!this.#flight) return;
    const { from, to, since } = this.#flight;
    const time = clamp((now - since) / FLIGHT_MS, 0, 1);
    if (time === 1) return this.set(to);
    const t = time * time * (3 - 2 * time);
    const rise = Math.max(0, distance(from.target, to.target) - from.distance - to.distance);
    this.#place({
      target: mix(from.target, to.target, t),
      distance: from.distance * (to.distance / from.distance) ** t + rise * 2 * t * (1 - t),
      yaw: from.yaw + (to.yaw - from.yaw) * t,
      pitch: from.pitch + (to.pitch - from.pitch) * t,
    });
  }

  /** The pose that shows all of a box from the present direction. `margin` pixels at each side are hidden. */
  framing(box, least, margin) {
    const half = subtract(box.high, box.centre);
    const reach = (axis) => dot(half, axis.map(Math.abs));
    const width = Math.max(this.width - 2 * margin, this.width / 3);
    const metresPerPixel = 2.3 * Math.max(reach(this.right) / width, reach(this.up) / this.height);
    return { target: box.centre, distance: Math.max(least, metresPerPixel * this.focal + reach(this.back)) };
  }

  /** Slides the target along the line of sight, which leaves the picture as it is. */
  aimAtDepth(depth) {
    this.set({ target: along(this.eye, this.back, -depth), distance: depth });
  }

  pan(dx, dy, overGround) {
    const step = this.distance / this.focal;
    const ahead = [-Math.sin(this.yaw), 0, -Math.cos(this.yaw)];
    const stretch = 1 / Math.max(Math.sin(this.pitch), 0.25);
    const target = along(this.target, this.right, -dx * step);
    this.set({ target: overGround ? along(target, ahead, dy * step * stretch) : along(target, this.up, dy * step) });
  }

  orbit(dx, dy) {
    this.set({ yaw: this.yaw - dx * 0.005, pitch: this.pitch + dy * 0.005 });
  }

  /** Keeps the point under the pixel (x, y) where it is. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const wanted = clamp(this.distance * factor, NEAREST, FARTHEST);
    const step = (this.distance - wanted) / this.focal;
    const sideways = along(this.target, this.right, (x - this.width / 2) * step);
    this.set({ target: along(sideways, this.up, (this.height / 2 - y) * step), distance: wanted });
  }

  /** A point as seen from the eye: to the right, up, and its depth. */
  relative(point) {
    const offset = subtract(point, this.eye);
    return [dot(offset, this.right), dot(offset, this.up), -dot(offset, this.back)];
  }

  /** A point's pixel, and its depth. */
  project(point) {
    const [x, y, depth] = this.relative(point);
    return [this.width / 2 + (x * this.focal) / depth, this.height / 2 - (y * this.focal) / depth, depth];
  }

  #place(pose) {
    Object.assign(this, pose);
    this.distance = clamp(this.distance, NEAREST, FARTHEST);
    this.pitch = clamp(this.pitch, -TOP_DOWN, TOP_DOWN);
    this.#derive();
    this.onMove();
  }

  #derive() {
    const { yaw, pitch } = this;
    this.back = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
    this.right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    this.up = cross(this.back, this.right);
    this.eye = along(this.target, this.back, this.distance);
  }
}
