// Starts the preview, and binds the page's own buttons and keys.

import { Preview } from "./preview.js";
import { byId } from "./ui/dom.js";
import { showStatus } from "./ui/status.js";

addEventListener("error", ({ error, message }) => showStatus("failed", error?.message ?? message));

export const preview = new Preview();

const { viewpoint } = preview;
byId("view-all").onclick = () => viewpoint.showAll();
byId("view-start").onclick = () => viewpoint.showStart();
byId("view-top").onclick = () => viewpoint.lookDown();
byId("view-tilted").onclick = () => viewpoint.tilt();
byId("change-close").onclick = () => preview.clearHighlights();
byId("colour-by").onchange = ({ target }) => preview.colourBy(target.value);

addEventListener("keydown", (event) => {
  if (event.key === "Escape") preview.clearHighlights();
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").select();
  }
});
