// Builds elements. Strings only ever become text nodes, so nothing from a file can be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** `file:line`, without the folders that the file shares with the scene's own. */
export function site({ file, line }, entry) {
  let folder = entry;
  do folder = folder.slice(0, Math.max(0, folder.lastIndexOf("/")));
  while (folder && !file.startsWith(`${folder}/`));
  const text = `${folder ? file.slice(folder.length + 1) : file}:${line}`;
  return element("span", { className: "site", title: `${file}:${line}` }, text);
}

/** A place and the includes that led there, as rows. */
export function chain(place, entry) {
  const including = place.included_from.map((each) => element("div", {}, "included from ", site(each, entry)));
  return [element("div", {}, site(place, entry)), ...including];
}
