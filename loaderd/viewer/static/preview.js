// Joins the daemon's streams, the picture and the panels.
//
// The page makes three loads. The first is the scene itself. The thorough checks and the real look start
// once that is complete, so they never delay it.

import { compare } from "./changes.js";
import { Connection } from "./connection.js";
import { attachControls } from "./controls.js";
import { sketchDiagnostics, sketchOutlines, sketchRecords } from "./draw/things.js";
import { Legend } from "./draw/truck.js";
import { Findings } from "./findings.js";
import { Look } from "./look/look.js";
import { address } from "./memory.js";
import { Picture } from "./picture.js";
import { Scene } from "./scene.js";
import { Selection } from "./selection.js";
import { DiagnosticList } from "./ui/diagnostics.js";
import { byId } from "./ui/dom.js";
import { restoreLayers, showLayers, showLegend, showModules } from "./ui/layers.js";
import { Search } from "./ui/search.js";
import { hideChange, showChange, showStatus, showTitle, showTotals } from "./ui/status.js";
import { Box } from "./vectors.js";
import { Viewpoint } from "./viewpoint.js";

const RETRY_MS = 1500;

export class Preview {
  entry = "";
  scene = new Scene();
  findings = new Findings();
  picture = new Picture(byId("picture"), byId("overlay"));
  viewpoint = new Viewpoint(this.picture, (target) => this.#focus(target));
  selection = new Selection(this);
  look = new Look(this.picture, {
    onDrawn: () => this.#meetLook(),
    onDiagnostics: (diagnostics, isSave) => this.#takeFindings("assets", diagnostics, isSave),
  });
  #search = new Search(this, (thing) => this.selection.visit(thing));
  #diagnostics = new DiagnosticList({
    onChoose: (diagnostic) => this.selection.visit({ diagnostic }),
    onListed: (diagnostics) => this.#mark(diagnostics),
  });
  #legend = new Legend(byId("colour-by").value);
  #connection;
  #checks;
  #retry;
  #module;
  #chunkTotal = 0;

  constructor() {
    attachControls(byId("picture"), this.picture.camera, {
      depthAt: (x, y) => this.picture.pick(x, y)?.depth,
      overGround: () => !this.scene.isTruck && !this.scene.isModel,
      onClick: (x, y) => this.selection.click(this.picture.pick(x, y)?.thing ?? null),
    });
    addEventListener("popstate", () => {
      restoreLayers(this.picture);
      if (address.get("module") !== this.#module) this.#connect();
    });
    this.#connect();
  }

  colourBy(category) {
    this.#legend = new Legend(category);
    this.#drawRecords();
  }

  chooseModule(name) {
    address.set("module", name);
    this.#connect();
  }

  clearChange() {
    this.picture.highlight("added");
    this.picture.highlight("removed");
    hideChange();
  }

  /** Resolves to the reply to `locate`. */
  locate({ record, chunk, row }) {
    const which = record ? { record: record.id } : { chunk: chunk.key, index: row };
    return this.#connection.ask("locate", { generation: this.scene.generation ?? 0, ...which });
  }

  #connect() {
    this.#disconnect();
    this.#module = address.get("module");
    const position = this.viewpoint.isPlaced ? this.picture.camera.target : undefined;
    this.#connection = new Connection({
      load: { position, module: this.#module },
      onFrame: (head, body) => this.#take(head, body),
      onClose: (reason) => {
        this.#disconnect();
        showStatus("failed", `Not live: ${reason || "loaderd view has stopped"}. Trying again…`);
        this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
      },
    });
  }

  #disconnect() {
    clearTimeout(this.#retry);
    this.#connection?.close();
    this.#checks?.close();
    this.look.pause();
  }

  #take(head, body) {
    if (head.type === "started") return this.#begin(head);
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
      this.look.show(scene);
      if (!this.#checks || this.#checks.isClosed) this.#startChecks();
    }
  }

  /** What the URL says of another file, which had this port before, is forgotten. */
  #begin(started) {
    if ((address.get("file") ?? started.path) !== started.path) {
      address.clear();
      this.viewpoint.isPlaced = false;
      if (this.#module !== null) return this.#connect();
    }
    address.set("file", (this.entry = started.path));
    this.scene = new Scene();
    this.findings = new Findings();
    this.selection.hide();
    this.clearChange();
    this.look.show(null);
    this.picture.clear();
    restoreLayers(this.picture);
    showTitle(started);
    showStatus("loading", "Loading…");
  }

  #startChecks() {
    const checked = new Scene();
    document.body.dataset.checks = "running";
    this.#checks = new Connection({
      load: { passes: ["checks"], module: this.#module },
      onFrame: (head, body) => {
        checked.take(head, body);
        if (head.type !== "complete") return;
        this.#takeFindings("checks", checked.diagnostics, head.generation > 0);
        document.body.dataset.checks = "done";
      },
    });
  }

  #drawRecords() {
    const { records, nodes } = this.scene;
    this.picture.setSketch("records", sketchRecords({ records, nodes, legend: this.#legend }));
    showLegend(this.#legend.entries(records));
    showModules(records.get("truck"));
  }

  #showPanels() {
    const { scene } = this;
    this.viewpoint.meet(scene);
    this.#search.refresh();
    this.#takeFindings("scene", [...scene.diagnostics], scene.generation > 0);
  }

  #takeFindings(source, diagnostics, isSave) {
    this.findings.take(source, diagnostics, { isSave });
    this.#diagnostics.show(this.findings, this.entry);
    this.selection.followFindings();
  }

  #mark(diagnostics) {
    this.picture.setSketch("diagnostics", sketchDiagnostics(diagnostics));
    showLayers(this.picture);
  }

  #meetLook() {
    showLayers(this.picture);
    if (this.scene.modelBox) this.viewpoint.meet(this.scene);
  }

  #apply(change) {
    const { scene, picture } = this;
    const { gone, fresh } = change;
    if (gone.records.length || fresh.records.length) this.#drawRecords();
    picture.removeChunks(gone.chunks.map(({ key }) => key));
    for (const chunk of fresh.chunks) picture.addChunk(chunk, scene.isTruck);

    const difference = compare(change, scene);
    const [before, after] = [0, 1].map((side) => difference.changed.map((pair) => pair[side]));
    const moved = difference.moved.map((point) => ({ points: [point] }));
    const added = sketchOutlines([...difference.fresh, ...after, ...moved, ...difference.frames], scene);
    const removed = sketchOutlines([...difference.gone, ...before], { records: scene.records, nodes: gone.nodes });
    picture.highlight("added", added);
    picture.highlight("removed", removed);
    const box = Box.joining([added.box, removed.box]);
    showChange(change.files, difference, box.isEmpty ? null : () => this.viewpoint.show(box));
    this.selection.followChange(difference);
  }

  /** What is still to come of the first load then comes nearest to the camera first. */
  #focus(target) {
    if (this.scene.generation === null) this.#connection.focus(target);
    this.look.refocus();
  }
}
