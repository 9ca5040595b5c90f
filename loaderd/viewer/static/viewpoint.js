// Decides where the camera goes, and keeps its pose in the URL, so that a reload or a link returns there.

import { TOP_DOWN } from "./camera.js";
import { byId } from "./ui/dom.js";
import { Box } from "./vectors.js";

const PANEL_WIDTH = 320;
const WITH_PANEL = "(min-width: 1200px)"; // where style.css lays the inspector over the picture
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
    addEventListener("popstate", () => this.#readUrl());
    let timer;
    picture.onMove = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        this.remember();
        onSettled(this.#camera.target);
      }, SETTLE_MS);
    };
  }

  /** Frames the scene from above, the first time that it has anything to show. A lone model is seen from the side. */
  meet(scene) {
    this.#scene = scene;
    const box = this.#whole();
    if (this.isPlaced || box.isEmpty) return;
    this.isPlaced = !scene.isModel || scene.modelBox !== null;
    this.#camera.set(scene.isModel ? this.#tilted() : { yaw: this.#north(), pitch: TOP_DOWN });
    this.#camera.set(this.#framing(box));
  }

  show(box) {
    if (!box.isEmpty) this.#camera.flyTo(this.#framing(box));
  }

  showAll() {
    this.show(this.#whole());
  }

  showStart() {
    if (this.#scene) this.show(Box.around([this.#scene.start]));
  }

  lookDown() {
    this.#camera.flyTo({ pitch: TOP_DOWN, yaw: this.#north() });
  }

  tilt() {
    this.#camera.flyTo(this.#tilted());
  }

  #tilted() {
    return { pitch: TILTED, yaw: this.#north() + 0.7 };
  }

  #whole() {
    return this.#scene?.modelBox ?? this.#picture.box();
  }

  #framing(box) {
    const { isTruck, isModel, modelBox } = this.#scene ?? {};
    if (isModel) return this.#camera.framing(modelBox ?? box, modelBox ? 0 : 10, 0);
    const isCovered = matchMedia(WITH_PANEL).matches && !byId("inspector").hidden;
    return this.#camera.framing(box, isTruck ? 3 : 120, isCovered ? PANEL_WIDTH : 0);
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

  /** Writes the pose to the URL. */
  remember() {
    if (!this.isPlaced) return;
    const { target, distance, yaw, pitch } = this.#camera;
    const numbers = [...target, distance, (yaw * 180) / Math.PI, (pitch * 180) / Math.PI];
    history.replaceState(null, "", `#${numbers.map((number) => Number(number.toFixed(2)))}`);
  }
}
