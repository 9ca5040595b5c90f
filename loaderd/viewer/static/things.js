// What can be said of any thing: {record}, {chunk, row} or {diagnostic}.
// The row of a triangle or of a line is that of its first vertex.

const PRESET_FIELDS = { beam: ["spring", "damping"], node: ["load_weight", "friction"] };

export const isSwitch = (record) => record.track_type === "switch" || record.kind === "junction";

/** A preset's own name is a hash, so it goes by its first values. */
export function presetName(record) {
  if (record.name.endsWith("-default")) return record.name;
  const stated = PRESET_FIELDS[record.type].filter((field) => record[field] !== null);
  return stated.map((field) => `${field.replace("_", " ")} ${record[field]}`).join(", ");
}

/** What people call a record, or null. */
export function recordName(record) {
  const { kind, name, title, station, index, signal_type } = record;
  if (kind === "preset") return presetName(record);
  if (kind === "beam") return record.nodes.join(" – ");
  if (station) return `${station} ${name ?? ""}`;
  return name ?? title ?? signal_type ?? (index === undefined ? null : String(index));
}

/** Returns its {kind, name, fields}. */
export function describe({ record, chunk, row, diagnostic }) {
  if (diagnostic) {
    const { severity, message, code, count, position } = diagnostic;
    return { kind: severity, name: message, fields: { code, count, position } };
  }
  if (record) return { kind: record.kind, name: recordName(record), fields: record };
  const fields = chunk.fields(row);
  return { kind: chunk.noun, name: fields.name ?? fields.mesh ?? fields.material, fields };
}

/** Its position, or its ends or corners. */
export function pointsOf({ record, chunk, row, diagnostic }, { nodes }) {
  if (chunk) return chunk.points(row);
  const { kind, position, paths, start, end } = record ?? diagnostic;
  if (position) return [position];
  if (paths) return paths.flatMap((path) => [path.start, path.end]);
  if (kind === "beam") return record.nodes.map((index) => nodes[index]?.position).filter(Boolean);
  return kind === "traction" ? [start, end] : [];
}

/** It tells a diagnostic from all others, but for those of assets, which share the entry file's first line. */
export const siteOf = ({ code, file, line }) => `${code} ${file}:${line}`;

/** A text that stands for it in the URL. */
export function keyOf({ record, chunk, row, diagnostic }) {
  if (record) return record.id;
  return chunk ? `${chunk.key}@${row}` : `${siteOf(diagnostic)} ${diagnostic.message.slice(0, 60)}`;
}

export function thingWithKey(key, { records, chunks }, diagnostics) {
  if (records.has(key)) return { record: records.get(key) };
  const [, chunkKey, row] = key.match(/^(.*)@(\d+)$/s) ?? [];
  const chunk = chunks.get(chunkKey);
  if (chunk && row < chunk.count && row % chunk.rowsPerThing === 0) return { chunk, row: Number(row) };
  return diagnostics.map((diagnostic) => ({ diagnostic })).find((thing) => keyOf(thing) === key) ?? null;
}
