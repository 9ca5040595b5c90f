// The selected thing: its highlight, the inspector, and its step in the browser's history.

import { sketchOutlines } from "./draw/things.js";
import { address } from "./memory.js";
import { referent, sharingPlace, subjectOf, usersOf } from "./relations.js";
import { keyOf, thingWithKey } from "./things.js";
import { Inspector } from "./ui/inspector.js";

export class Selection {
  thing = null;
  #preview;
  #successors = new Map(); // of records' ids, so that Back finds one that has been edited since
  #inspector = new Inspector({
    linkTo: (key, value) => this.#linkTo(key, value),
    onVisit: (thing) => this.visit(thing ?? this.thing),
    onClose: () => this.choose(null),
  });

  constructor(preview) {
    this.#preview = preview;
    addEventListener("popstate", () => this.restore());
  }

  /** Returns the box around the thing, which is empty if it has no place. */
  choose(thing) {
    this.#preview.viewpoint.remember();
    address.set("select", thing && keyOf(thing), { step: true });
    return this.#show(thing);
  }

  visit(thing) {
    this.#preview.viewpoint.show(this.choose(thing));
  }

  /** Another click on the same place goes on to the next thing there. */
  click(thing) {
    const here = thing ? this.#sharingPlace(thing) : [];
    const at = this.thing ? here.findIndex((each) => keyOf(each) === keyOf(this.thing)) : -1;
    this.choose(at < 0 ? thing : here[(at + 1) % here.length]);
  }

  /** Selects what the URL names, if that has come. */
  restore() {
    const { scene, findings } = this.#preview;
    const seen = new Set();
    let key = address.get("select") ?? "";
    while (!scene.records.has(key) && this.#successors.has(key) && !seen.has(key)) {
      seen.add(key);
      key = this.#successors.get(key);
    }
    this.#show(thingWithKey(key, scene, findings.all));
  }

  /** Stays with the thing through a change of the scene. */
  followChange({ follow, successors }) {
    for (const [old, now] of successors) this.#successors.set(old, now);
    if (this.thing && !this.thing.diagnostic) this.#become(follow(this.thing));
  }

  followFindings() {
    if (!this.thing) return this.restore();
    if (!this.thing.diagnostic) return;
    const diagnostic = this.#preview.findings.follow(this.thing.diagnostic);
    this.#become(diagnostic && { diagnostic });
  }

  /** Keeps the URL, so that the thing is selected again when the scene is back. */
  hide() {
    this.#show(null);
  }

  #become(thing) {
    address.set("select", thing && keyOf(thing));
    this.#show(thing);
  }

  #show(thing) {
    const { scene, picture, entry } = this.#preview;
    this.thing = thing;
    const subject = thing?.diagnostic && subjectOf(thing.diagnostic, scene);
    const outlined = [thing, subject && { record: subject }].filter(Boolean);
    const outline = sketchOutlines(outlined, scene);
    picture.highlight("selected", outline);
    if (!thing) {
      this.#inspector.hide();
      return outline.box;
    }
    const lists = {
      "Stands in": outlined.slice(1),
      "Also here": this.#sharingPlace(thing).filter((each) => keyOf(each) !== keyOf(thing)),
      "Used by": usersOf(thing, scene),
    };
    const location = thing.diagnostic ?? this.#preview.locate(thing);
    this.#inspector.show(thing, { location, entry, lists, hasPlace: !outline.box.isEmpty });
    return outline.box;
  }

  #sharingPlace(thing) {
    return sharingPlace(thing, this.#preview.scene, this.#preview.findings.all);
  }

  #linkTo(key, value) {
    const record = referent(key, value, this.#preview.scene);
    return record && record !== this.thing?.record ? { record } : null;
  }
}
