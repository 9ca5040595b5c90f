// Decides where the camera goes, and keeps its pose in the URL, so that a reload or a link returns there.

import { TOP_DOWN } from "./camera.js";
import { Box } from "./vectors.js";

const PANEL_WIDTH = 270;
const SETTLE_MS = 200;
const TILTED = 0.55;

export class Viewpoint {
  isPlaced = false;
  #picture;
  #camera;
  #scene = null;

  constructor(picture, onSettled) {
    this.#picture = picture;
    this.#camera = picture.camera;
    this.#readUrl();
    addEventListener("hashchange", () => this.#readUrl());
    let timer;
    picture.onMove = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        this.#writeUrl();
        onSettled(this.#camera.target);
      }, SETTLE_MS);
    };
  }

  /** Frames the scene from above, the first time that it has anything to show. */
  meet(scene) {
    this.#scene = scene;
    const box = this.#picture.box(true);
    if (this.isPlaced || box.isEmpty) return;
    this.isPlaced = true;
    this.#camera.set({ yaw: this.#north() });
    this.#camera.set(this.#framing(box));
  }

  show(box) {
    if (!box.isEmpty) this.#camera.flyTo(this.#framing(box));
  }

  showAll() {
    this.show(this.#picture.box(true));
  }

  showStart() {
    if (this.#scene) this.show(Box.around([this.#scene.start]));
  }

  lookDown() {
    this.#camera.flyTo({ pitch: TOP_DOWN, yaw: this.#north() });
  }

  tilt() {
    this.#camera.flyTo({ pitch: TILTED, yaw: this.#north() + 0.7 });
  }

  #framing(box) {
    return this.#camera.framing(box, this.#scene?.isTruck ? 3 : 120, PANEL_WIDTH / 2);
  }

  /** North is +z in MaSzyna, and -z in a route. */
  #north() {
    const kinds = [...(this.#scene?.records.values() ?? [])].map(({ kind }) => kind);
    return kinds.includes("route") || kinds.includes("truck") ? 0 : Math.PI;
  }

  #readUrl() {
    const numbers = location.hash.slice(1).split(",").map(Number);
    if (numbers.length !== 6 || !numbers.every((number) => Math.abs(number) < 1e10)) return;
    const [distance, yaw, pitch] = numbers.slice(3);
    const radians = Math.PI / 180;
    this.#camera.set({ target: numbers.slice(0, 3), distance, yaw: yaw * radians, pitch: pitch * radians });
    this.isPlaced = true;
  }

  #writeUrl() {
    const { target, distance, yaw, pitch } = this.#camera;
    const numbers = [...target, distance, (yaw * 180) / Math.PI, (pitch * 180) / Math.PI];
    history.replaceState(null, "", `#${numbers.map((number) => Number(number.toFixed(2)))}`);
  }
}
