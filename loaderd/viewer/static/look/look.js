// The real look: a load of the circle around the camera's target, with its assets.
//
// That load says which chunks are near, and brings the generated ones. The others are drawn from the page's
// own scene, so that a click finds the same things in either look.

import { Connection } from "../connection.js";
import { Scene } from "../scene.js";
import { showLook } from "../ui/status.js";
import { distance } from "../vectors.js";
import { Assets } from "./assets.js";
import { Plan } from "./plan.js";

const RADIUS = 2000; // metres
const FARTHEST_VIEW = 3 * RADIUS; // From farther the circle is a speck, and the plain view says more.
const FOCUS_STEP = 150;
const PLAN_DELAYS_MS = [300, 5000]; // While assets come, frames get rarer, or they would slow the stream.

const groundDistance = (a, b) => Math.hypot(a[0] - b[0], a[2] - b[2]);

export class Look {
  #picture;
  #listeners;
  #isOn = false;
  #scene = null;
  #connection = null;
  #circle = new Scene();
  #assets = null;
  #focus = null;
  #isSettled = false; // whether all has come since the focus last moved, so that any news is from a save
  #timer = null;
  #delay = PLAN_DELAYS_MS[0];

  /** `onDiagnostics` gets those of the assets, and whether a save brought them. */
  constructor(picture, { onDrawn, onDiagnostics }) {
    this.#picture = picture;
    this.#listeners = { onDrawn, onDiagnostics };
  }

  turn(isOn) {
    this.#isOn = isOn;
    if (!isOn && this.#assets) this.#listeners.onDiagnostics([], false);
    if (!isOn) this.#forget();
    this.refocus();
  }

  /** Takes a scene whenever it is complete, or null before another. */
  show(scene) {
    this.#scene = scene;
    if (!scene) this.#forget();
    this.refocus();
  }

  /** Keeps the picture as it is, while there is no daemon. */
  pause() {
    this.#connection?.close();
    this.#connection = this.#scene = null;
  }

  refocus() {
    if (!this.#scene) return;
    const { target } = this.#picture.camera;
    if (!this.#isWanted) showLook("plain", this.#isOn && !this.#scene.isTruck ? "Zoom in to see it" : "");
    else if (!this.#connection || this.#connection.isClosed) this.#connect(target);
    else if (groundDistance(target, this.#focus) > FOCUS_STEP && this.#connection.focus(target)) {
      this.#focus = target;
      this.#isSettled = false;
    }
    this.#plan();
  }

  get #isWanted() {
    const { isTruck, isModel } = this.#scene;
    return this.#isOn && !isTruck && (isModel || this.#picture.camera.distance < FARTHEST_VIEW);
  }

  #forget() {
    this.#connection?.close();
    this.#connection = this.#assets = null;
    this.#picture.setPlan(null);
  }

  #connect(position) {
    this.#focus = position;
    this.#isSettled = false;
    this.#circle = new Scene();
    this.#assets = new Assets(() => this.#planSoon());
    showLook("loading", "Loading…");
    this.#connection = new Connection({
      load: { position, radius: this.#scene.isModel ? null : RADIUS, generated: true },
      assets: { blocks: this.#picture.takesBlocks },
      onFrame: (head, body) => this.#take(head, body),
      onClose: (reason) => showLook("failed", `Stopped: ${reason}`),
    });
  }

  #take(head, body) {
    if (head.type === "asset") this.#assets.take(head, body);
    else if (head.type === "dropped") this.#assets.drop(body);
    else if (head.type === "delivered") this.#finishRound();
    else if (head.stage === "assets") showLook("loading", `${head.done} of ${head.total} assets`);
    else this.#circle.take(head, body);
  }

  async #finishRound() {
    const assets = this.#assets;
    await assets.whenRead();
    if (assets !== this.#assets) return;
    this.#listeners.onDiagnostics(assets.diagnostics, this.#isSettled);
    this.#isSettled = true;
    this.#delay = PLAN_DELAYS_MS[0];
    if (this.#scene && this.#isWanted) showLook("ready", "");
    this.#plan();
  }

  #planSoon() {
    if (this.#timer) return;
    this.#timer = setTimeout(() => this.#plan(), this.#delay);
    this.#delay = Math.min(2 * this.#delay, PLAN_DELAYS_MS[1]);
  }

  #plan() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (!this.#scene) return;
    const isDrawn = this.#isWanted && this.#circle.generation !== null;
    this.#picture.setPlan(isDrawn ? new Plan(this.#surroundings()) : null);
    if (isDrawn && document.body.dataset.look === "plain") showLook("ready", "");
    if (isDrawn && this.#scene.isModel) this.#measureModel();
    this.#listeners.onDrawn();
  }

  #measureModel() {
    const [chunk] = this.#scene.chunks.values();
    const box = this.#assets.get("mesh", chunk.head.meshes[0])?.box;
    if (box && !box.isEmpty) this.#scene.modelBox = box;
  }

  #surroundings() {
    const { camera } = this.#picture;
    const near = [...this.#circle.chunks.values()];
    const isNear = ({ kind, matrix, position }) =>
      kind === "dynamic" && matrix && groundDistance(position, this.#focus) < RADIUS;
    const away = ({ position }) => distance(position, camera.eye);
    return {
      assets: this.#assets,
      camera,
      chunks: near.map(({ key }) => this.#scene.chunks.get(key)).filter(Boolean),
      generated: near.filter(({ head }) => head.generated),
      vehicles: [...this.#scene.records.values()].filter(isNear).sort((a, b) => away(a) - away(b)),
      reach: Math.max(RADIUS - groundDistance(camera.eye, this.#focus), 0),
    };
  }
}
