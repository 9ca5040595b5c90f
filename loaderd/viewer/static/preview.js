// Joins the daemon's stream, the picture and the panels.

import { compare } from "./changes.js";
import { Connection } from "./connection.js";
import { attachControls } from "./controls.js";
import { sketchOutlines, sketchRecords } from "./draw/things.js";
import { Legend } from "./draw/truck.js";
import { Picture } from "./picture.js";
import { Scene } from "./scene.js";
import { showDiagnostics } from "./ui/diagnostics.js";
import { byId } from "./ui/dom.js";
import { Inspector } from "./ui/inspector.js";
import { HIDDEN_AT_FIRST, showLayers, showLegend } from "./ui/layers.js";
import { Search } from "./ui/search.js";
import { hideChange, showChange, showStatus, showTitle, showTotals } from "./ui/status.js";
import { Box } from "./vectors.js";
import { Viewpoint } from "./viewpoint.js";

const RETRY_MS = 1500;

export class Preview {
  scene = new Scene();
  picture = new Picture(byId("picture"), byId("overlay"));
  viewpoint = new Viewpoint(this.picture, (target) => this.#focus(target));
  #search = new Search(() => this.scene, (thing) => this.#visit(thing));
  #inspector = new Inspector({
    linkTo: (id) => this.#linkTo(id),
    onShow: () => this.#visit(this.#selected),
    onClose: () => this.#select(null),
  });
  #legend = new Legend(byId("colour-by").value);
  #connection;
  #entry = "";
  #selected = null;
  #chunkTotal = 0;

  constructor() {
    this.picture.hidden = new Set(HIDDEN_AT_FIRST);
    attachControls(byId("picture"), this.picture.camera, {
      depthAt: (x, y) => this.picture.pick(x, y)?.depth,
      overGround: () => !this.scene.isTruck,
      onClick: (x, y) => this.#select(this.picture.pick(x, y)?.thing ?? null),
    });
    this.#connect();
  }

  colourBy(category) {
    this.#legend = new Legend(category);
    this.#drawRecords();
  }

  clearHighlights() {
    this.#select(null);
    this.picture.highlight("added");
    this.picture.highlight("removed");
    hideChange();
  }

  #connect() {
    let failure = null;
    this.#connection = new Connection({
      position: this.viewpoint.isPlaced ? this.picture.camera.target : undefined,
      onFrame: (head, body) => {
        if (head.type !== "error") return this.#take(head, body);
        failure = head.message;
        this.#connection.close();
      },
      onClose: (reason) => {
        showStatus("failed", `Not live: ${failure ?? (reason || "loaderd view has stopped")}. Trying again…`);
        setTimeout(() => this.#connect(), RETRY_MS);
      },
    });
  }

  #take(head, body) {
    if (head.type === "started") this.#begin(head);
    const { scene, picture } = this;
    const taken = scene.take(head, body);
    if (head.type === "progress" && head.stage === "chunks") {
      this.#chunkTotal = head.total;
    } else if (head.type === "progress") {
      showStatus("loading", `Compiling ${head.done} of ${head.total} files`, head.done / head.total);
    } else if (head.type === "playable") {
      this.#drawRecords();
      this.#showPanels();
      showStatus("loading", "Playable. Waiting for the visuals…");
    } else if (head.type === "chunk" && taken) {
      picture.addChunk(taken, scene.isTruck);
      showLayers(picture);
      const [done, total] = [scene.chunks.size, Math.max(scene.chunks.size, this.#chunkTotal)];
      showStatus("loading", `Playable. ${done} of ${total} chunks`, done / total);
    } else if (head.type === "complete") {
      if (taken) this.#apply(taken);
      this.#showPanels();
      showTotals(scene);
      picture.redraw();
    }
  }

  #begin(started) {
    this.scene = new Scene();
    this.#entry = started.path;
    this.clearHighlights();
    this.picture.removeChunks();
    showTitle(started);
    showStatus("loading", "Loading…");
  }

  #drawRecords() {
    const { records, nodes } = this.scene;
    this.picture.setRecords(sketchRecords({ records, nodes, legend: this.#legend }));
    showLegend(this.#legend.entries(records));
  }

  #showPanels() {
    this.viewpoint.meet(this.scene);
    this.#search.refresh();
    showLayers(this.picture);
    showDiagnostics(this.scene.diagnostics, this.#entry, (diagnostic) => this.#visit({ diagnostic }));
  }

  #apply(change) {
    const { scene, picture } = this;
    const { gone, fresh } = change;
    if (gone.records.length || fresh.records.length) this.#drawRecords();
    picture.removeChunks(gone.chunks.map(({ key }) => key));
    for (const chunk of fresh.chunks) picture.addChunk(chunk, scene.isTruck);

    const difference = compare(change, scene);
    const added = sketchOutlines(difference.added.concat(difference.frames), scene);
    const removed = sketchOutlines(difference.removed, { records: scene.records, nodes: gone.nodes });
    picture.highlight("added", added);
    picture.highlight("removed", removed);
    const box = Box.around([added, removed].flatMap(({ box }) => (box.isEmpty ? [] : [box.low, box.high])));
    showChange(change.files, difference, box.isEmpty ? null : () => this.viewpoint.show(box));
    if (this.#selected) this.#select(difference.follow(this.#selected));
  }

  /** Returns the box around the thing, which is empty if it has no place. */
  #select(thing) {
    this.#selected = thing;
    const outline = sketchOutlines(thing ? [thing] : [], this.scene);
    this.picture.highlight("selected", outline);
    const location = thing && (thing.diagnostic ?? this.#locate(thing));
    if (thing) this.#inspector.show(thing, { location, entry: this.#entry, hasPlace: !outline.box.isEmpty });
    else this.#inspector.hide();
    return outline.box;
  }

  #visit(thing) {
    this.viewpoint.show(this.#select(thing));
  }

  #linkTo(id) {
    const record = this.scene.records.get(id);
    return record && id !== this.#selected?.record?.id ? () => this.#visit({ record }) : null;
  }

  #locate({ record, chunk, row }) {
    const which = record ? { record: record.id } : { chunk: chunk.key, index: row };
    return this.#connection.ask("locate", { generation: this.scene.generation ?? 0, ...which });
  }

  /** What is still to come of the first load then comes nearest to the camera first. */
  #focus(target) {
    if (this.scene.generation === null) this.#connection.focus(target);
  }
}
