// Finds the things that have all the words of a query in their name, id, kind, type, mesh or material.

import { isSwitch, recordName } from "./things.js";
import { distance } from "./vectors.js";

const TYPE_FIELDS = ["track_type", "event_type", "signal_type", "post_type", "vehicle_type", "section", "preset"];
const LOOK_FIELDS = ["mesh", "shape", "skin", "material", "material1", "material2", "file"];
const MODEL_TABLES = { name: "names", mesh: "meshes", skin: "skins" };

const lowered = (values) => values.filter((value) => typeof value === "string").join(" ").toLowerCase();
const looksOf = (fields) => LOOK_FIELDS.map((field) => fields?.[field]);

/** A hash holds most short words by chance, so an id counts only for a word that is written like one. */
function fitsRecord(record, name, words) {
  const types = [record.kind, isSwitch(record) && "switch", ...TYPE_FIELDS.map((field) => record[field])];
  const text = lowered([name, ...types, ...looksOf(record), ...looksOf(record.look), ...(record.groups ?? [])]);
  const isId = (word) => /[:#]|^[0-9a-f]{8}/.test(word) && record.id.toLowerCase().includes(word);
  return words.every((word) => text.includes(word) || isId(word));
}

/** An anchor only repeats a model, and a platform or a siding is listed by its first end. */
function* records(scene, words) {
  for (const record of scene.records.values()) {
    const isRepeat = record.kind === "anchor" || scene.isSecondEnd(record);
    if (isRepeat && record.id.toLowerCase() !== words[0]) continue;
    const name = recordName(record);
    if (fitsRecord(record, name, words)) yield { name: name ?? record.id, thing: { record } };
  }
}

/** Each entry of a table gets a bit for each word that it holds, so that a row costs three look-ups. */
function modelRows({ head, columns, count }, words) {
  const bitsOf = (text) => words.reduce((bits, word, at) => bits | (lowered([text]).includes(word) << at), 0);
  const tables = Object.entries(MODEL_TABLES).filter(([column]) => columns[column]);
  const bits = tables.map(([column, table]) => [columns[column], head[table].map(bitsOf)]);
  const [always, wanted, rows] = [bitsOf("model"), 2 ** words.length - 1, []];
  for (let row = 0; row < count; row++) {
    let found = always;
    for (const [column, table] of bits) found |= table[column[row]];
    if (found === wanted) rows.push(row);
  }
  return rows;
}

/** A run of triangles or lines is found once, by its first row. */
function rowsIn(chunk, words) {
  if (chunk.kind === "models") return modelRows(chunk, words);
  const { items, batches = [], named_nodes = [] } = chunk.head;
  const firsts = items ? [...items.keys()] : new Set([...named_nodes, ...batches].map(({ first }) => first));
  return [...firsts].filter((row) => {
    const fields = chunk.fields(row);
    const text = lowered([chunk.kind, fields.name, ...looksOf(fields)]);
    return words.every((word) => text.includes(word));
  });
}

/**
 * Returns the `total` and the first `most` things. Those whose name holds the query lead, shortest first, so an
 * exact match is the first. Of the many models that only a mesh matches, those in the chunks nearest to `near` come.
 */
export function find(query, scene, { most, near }) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).slice(0, 16);
  if (!words.length) return { total: 0, things: [] };
  const found = [...records(scene, words)];
  const away = ({ head }) => distance(head.origin, near);
  let [total, unnamed] = [found.length, 0];
  for (const chunk of [...scene.chunks.values()].sort((a, b) => away(a) - away(b))) {
    for (const row of rowsIn(chunk, words)) {
      const name = chunk.nameAt(row);
      if (name || unnamed++ < most) found.push({ name, thing: { chunk, row } });
      total++;
    }
  }
  const phrase = words.join(" ");
  for (const each of found) each.rank = each.name?.toLowerCase().includes(phrase) ? each.name.length : 1e9;
  return { total, things: found.sort((a, b) => a.rank - b.rank).slice(0, most).map(({ thing }) => thing) };
}
