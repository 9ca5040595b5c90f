// The diagnostics of the page's three loads as one list, and which of them the last save brought.

import { pairUp } from "./pairing.js";
import { siteOf } from "./things.js";

const ONE_SAVE_MS = 1000; // The other loads may tell of a save a little before the scene does.

/** Lines move, and a plain load makes fewer suggestions than a check does. */
const gistOf = ({ code, file, message }) => `${code} ${file} ${message.replace(/:\d+|; did you mean.*/g, "")}`;

const KEYS = [
  (each) => `${gistOf(each)} ${each.position} ${each.line}`,
  (each) => `${gistOf(each)} ${each.position}`,
  (each) => `${gistOf(each)} ${each.line}`,
  gistOf,
];

export class Findings {
  all = [];
  fresh = new Set();
  #sources = { scene: [], checks: [], assets: [] };
  #brought = {}; // by source
  #savedAt = -Infinity;
  #checked = new Map();
  #before = new Map(); // each of `all`, by what it was before the last `take`

  /**
   * Takes the whole list of one source. The checks repeat the scene's diagnostics a moment later, and may say more.
   * So those are shown only while the scene still has them.
   */
  take(source, diagnostics, { isSave }) {
    const sources = this.#sources;
    if (source === "checks") {
      this.#checked = new Map(diagnostics.map((each) => [siteOf(each), each]));
      const inScene = new Set(sources.scene.map(siteOf));
      diagnostics = diagnostics.filter((each) => !inScene.has(siteOf(each)));
    }
    for (const each of source === "scene" ? diagnostics : sources.scene) {
      const checked = this.#checked.get(siteOf(each));
      if (checked && gistOf(checked) === gistOf(each)) Object.assign(each, checked);
    }
    const { pairs, fresh } = pairUp(sources[source], diagnostics, KEYS);
    const stillFresh = pairs.filter(([old]) => this.fresh.has(old)).map(([, now]) => now);
    if (isSave && source === "scene" && performance.now() > this.#savedAt + ONE_SAVE_MS) this.#brought = {};
    if (isSave) this.#savedAt = performance.now();
    this.#brought[source] = isSave ? fresh : stillFresh;
    this.#before = new Map(pairs);
    sources[source] = diagnostics;

    this.all = Object.values(sources).reduce((all, more) => {
      const known = new Set(all.map(siteOf));
      return all.concat(more.filter((each) => !known.has(siteOf(each))));
    });
    this.fresh = new Set(Object.values(this.#brought).flat());
  }

  /** What a diagnostic from before the last `take` is now, or null. */
  follow(diagnostic) {
    const isSame = (each) => siteOf(each) === siteOf(diagnostic) && gistOf(each) === gistOf(diagnostic);
    return this.#before.get(diagnostic) ?? this.all.find(isSame) ?? null;
  }
}
