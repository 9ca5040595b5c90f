// Colours, each [r, g, b] up to 255. Where there is no texture or mesh, its name has to suggest a look.

import { MARKERS } from "../gl/markers.js";

const rgb = (hex) => [hex >> 16, (hex >> 8) & 255, hex & 255];
export const css = (colour) => `rgb(${colour.join(" ")})`;

export const COLOURS = Object.fromEntries(
  Object.entries({
    ballast: 0x9a948c,
    switch: 0xe0a83c,
    rail: 0x33363c,
    road: 0x74787f,
    water: 0x6fb1dc,
    wire: 0x1f8f9d,
    engine: 0xd23c32,
    car: 0x2d62b8,
    roof: 0xd9dce0,
    window: 0x22303e,
    path: 0x2f80ed,
    platform: 0xe8833a,
    siding: 0x8d6e4b,
    signal: 0xdc3545,
    logic: 0x9b51e0,
    item: 0x66707c,
    model: 0x7a68c9,
    plant: 0x55904a,
    grass: 0xa9c888,
    looseEnd: 0x7a1fa2,
    error: 0xe0162b,
    warning: 0xff9500,
    grid: 0xdadfe3,
  }).map(([name, hex]) => [name, rgb(hex)]),
);

// The first match counts. The words are English and Polish.
const MATERIALS = [
  [/water|wod[ay]|rzek|staw|jezior/, COLOURS.water],
  [/(^|\/)rail([^a-z]|$)|szyn/, rgb(0x5b524c)],
  [/roof|dach/, rgb(0xb9573f)],
  [/brick|ceg[lł]/, rgb(0xb98063)],
  [/plaster|tynk|wall|[sś]cian/, rgb(0xf3e9d2)],
  [/tree|drzew|forest|(^|[^a-z])las|krza|bush|sosn|brzoz|[sś]wierk/, COLOURS.plant],
  [/meadow|[lł][aą]ka/, rgb(0xbdd590)],
  [/grass|traw|ziel/, COLOURS.grass],
  [/wheat|zbo[zż]|field|pole/, rgb(0xe3d08a)],
  [/sand|pias/, rgb(0xe4d8b0)],
  [/soil|ziemi|dirt|mud|ground/, rgb(0xb59b7a)],
  [/wood|drewn|desk/, rgb(0xa98458)],
  [/asphalt|asfalt|road|drog/, COLOURS.road],
  [/ballast|gravel|t[lł]ucz|[zż]wir|tpd|tpb/, rgb(0xbdb6aa)],
  [/concrete|beton|platform|peron|paving|chodnik|bruk/, rgb(0xd6d3cc)],
];

const MESHES = [
  [/pine|spruce|conifer|sosn|[sś]wierk|jod[lł]|iglak/, rgb(0x3a7250), MARKERS.conifer],
  [/birch|brzoz/, rgb(0x8db84f), MARKERS.broadleaf],
  [/grass|traw|bush|krza/, rgb(0x7fa95e), MARKERS.tuft],
  [/(^|[^s])tree|drzew|(^|[^a-z])(oak|d[aą]b|lipa|buk)|topol/, COLOURS.plant, MARKERS.broadleaf],
  [/signal|sygn|semaf|(^|[^a-z])sem([^a-z]|$)/, COLOURS.signal, MARKERS.signal],
  [/mast|s[lł]up|lamp|latarn|^tra?\//, rgb(0x8a9099), MARKERS.pole],
];

const DISTINCT = [
  0x2d6cdf, 0xe4572e, 0x1b9e77, 0x9b51e0, 0xe0a100, 0x17a2b8, 0xd6409f, 0x6b8e23, 0x8c564b, 0x4b5563, 0x7cb7ff,
  0xff9d76,
].map(rgb);

export const distinctColour = (index) => DISTINCT[index % DISTINCT.length];

/** A material that says nothing of itself gets a pale colour of its own. */
export function materialColour(material) {
  const name = (material ?? "").toLowerCase();
  const known = MATERIALS.find(([pattern]) => pattern.test(name));
  if (known) return known[1];
  const hash = [...name].reduce((sum, letter) => (Math.imul(sum, 31) + letter.codePointAt(0)) >>> 0, 7);
  return [0, 5, 10].map((shift) => 175 + ((hash >> shift) & 31));
}

/** A colour, followed by the index of a marker. */
export function meshLook(mesh) {
  const known = MESHES.find(([pattern]) => pattern.test(mesh.toLowerCase()));
  return known ? [...known[1], known[2]] : [...COLOURS.model, MARKERS.pin];
}
