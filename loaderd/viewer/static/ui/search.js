// The search box and its results.

import { find } from "../query.js";
import { byId, element } from "./dom.js";
import { fillList, moreRow, thingRow } from "./lists.js";

const PAGE = 50;

export class Search {
  #input = byId("search");
  #list = byId("results");
  #most = PAGE;

  constructor(preview, onChoose) {
    this.preview = preview;
    this.onChoose = onChoose;
    this.#input.oninput = () => {
      this.#list.scrollTop = 0;
      this.#show(PAGE);
    };
    this.#input.onkeydown = (event) => {
      const first = this.#list.querySelector("button");
      if (event.key === "Enter") first?.click();
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      first?.focus();
    };
  }

  refresh() {
    this.#show(this.#most);
  }

  #show(most) {
    this.#most = most;
    const [query, { scene, picture }] = [this.#input.value.trim(), this.preview];
    const { total, things } = find(query, scene, { most, near: picture.camera.target });
    fillList(this.#list, [
      ...things.map((thing) => thingRow(thing, this.onChoose)),
      moreRow(total - things.length, () => this.#show(2 * most)),
      query && !total && element("div", { className: "quiet" }, "Nothing matches"),
    ]);
  }
}
