// Shows files and lines, as links that open in the user's editor once one is chosen.
//
// The browser hands such a link to the editor, and asks first. The server runs nothing. Only an editor's name is
// remembered, so nothing that is stored can become a link of another kind.

import { preferences } from "../memory.js";
import { element } from "./dom.js";

/** A path on Windows starts with its drive, and not with a slash. */
const escaped = (file) => file.split(/[\\/]/).filter(Boolean).map(encodeURIComponent).join("/").replace(/^(\w)%3A/, "$1:");
const asPath = (scheme) => (file, line) => `${scheme}://file/${escaped(file)}:${line}`;
const asQuery = (scheme) => (file, line) => `${scheme}://open?file=${encodeURIComponent(file)}&line=${line}`;

const EDITORS = new Map([
  ["vscode", { name: "VS Code", url: asPath("vscode") }],
  ["vscodium", { name: "VSCodium", url: asPath("vscodium") }],
  ["zed", { name: "Zed", url: asPath("zed") }],
  ["idea", { name: "IntelliJ IDEA", url: asQuery("idea") }],
  ["editor", { name: "editor:// handler", url: asQuery("editor") }],
]);

function link(anchor) {
  const url = EDITORS.get(preferences.get("editor"))?.url(anchor.dataset.file, Number(anchor.dataset.line));
  if (url) anchor.href = url;
  else anchor.removeAttribute("href");
}

export function offerEditors(select) {
  select.append(...[...EDITORS].map(([value, { name }]) => element("option", { value }, name)));
  if (EDITORS.has(preferences.get("editor"))) select.value = preferences.get("editor");
  select.onchange = () => {
    preferences.set("editor", select.value);
    document.querySelectorAll("a.site").forEach(link);
  };
}

/** `file:line`, without the folders that the file shares with the scene's own. */
export function shortSite({ file, line }, entry) {
  let folder = entry;
  do folder = folder.slice(0, Math.max(0, folder.lastIndexOf("/")));
  while (folder && !file.startsWith(`${folder}/`));
  return `${folder ? file.slice(folder.length + 1) : file}:${line}`;
}

function site({ file, line }, entry) {
  const anchor = element("a", { className: "site", title: `${file}:${line}` }, shortSite({ file, line }, entry));
  Object.assign(anchor.dataset, { file, line });
  link(anchor);
  return anchor;
}

/** A place and the includes that led there, as rows. */
export function chain(place, entry) {
  const including = place.included_from.map((each) => element("div", {}, "included from ", site(each, entry)));
  return [element("div", {}, site(place, entry)), ...including];
}
