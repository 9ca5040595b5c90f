// Starts the preview, and binds the page's own buttons and keys.

import { preferences } from "./memory.js";
import { Preview } from "./preview.js";
import { byId } from "./ui/dom.js";
import { offerEditors } from "./ui/sources.js";
import { showStatus } from "./ui/status.js";

addEventListener("error", ({ error, message }) => showStatus("failed", error?.message ?? message));

export const preview = new Preview();

const { viewpoint, selection, look } = preview;
byId("view-all").onclick = () => viewpoint.showAll();
byId("view-start").onclick = () => viewpoint.showStart();
byId("view-top").onclick = () => viewpoint.lookDown();
byId("view-tilted").onclick = () => viewpoint.tilt();
byId("change-close").onclick = () => preview.clearChange();
byId("colour-by").onchange = ({ target }) => preview.colourBy(target.value);
byId("module").onchange = ({ target }) => preview.chooseModule(target.value);
offerEditors(byId("editor"));

look.turn((byId("real-look").checked = preferences.get("look") !== "plain"));
byId("real-look").onchange = ({ target }) => {
  preferences.set("look", target.checked ? "real" : "plain");
  look.turn(target.checked);
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.type === "search";
  if (event.key === "Escape") {
    selection.choose(null);
    preview.clearChange();
  } else if (event.key === "/" && !isTyping) {
    event.preventDefault();
    byId("search").select();
  }
});
