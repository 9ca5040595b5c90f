// Finds the things that a save changed. The daemon sends whole chunks, so their rows are compared here.

import { pairUp } from "./pairing.js";
import { pointsOf } from "./things.js";

const MOST_ROWS = 60_000; // Past this, whole chunks are outlined.
const FROM_NEIGHBOURS = ["id", "start_joins", "end_joins", "unresolved"];

/** What a record says of itself. Its neighbours may change, and the records that it names may get other ids. */
function ownContent(record, successors = new Map()) {
  const isDerived = (key) => FROM_NEIGHBOURS.includes(key) || (record.kind === "beam" && key === "length");
  return JSON.stringify(record, (key, value) => (isDerived(key) ? undefined : (successors.get(value) ?? value)));
}

/** An anchor only repeats a model. */
function compareRecords({ gone, fresh, replaced }) {
  const things = ({ records }) => records.filter(({ kind }) => kind !== "anchor").map((record) => ({ record }));
  const found = pairUp(things(gone), things(fresh), [
    ({ record }) => record.id,
    ({ record }) => ownContent(record),
    ({ record }) => record.kind === "node" && `node ${record.name ?? record.position}`,
    ({ record }) => record.kind === "beam" && `${record.section} ${record.nodes}`,
    ({ record }, isOld) => (isOld ? replaced[record.id] : record.id),
    ({ record }) => record.kind === "node" && `node ${record.index}`,
  ]);
  const successors = new Map(found.pairs.map(([old, now]) => [old.record.id, now.record.id]));
  const differs = ([old, now]) => ownContent(old.record, successors) !== ownContent(now.record);
  return { ...found, changed: found.pairs.filter(differs), successors };
}

function rowsOf(chunk) {
  return Array.from({ length: chunk.count / chunk.rowsPerThing }, (_, index) => {
    const row = index * chunk.rowsPerThing;
    const fields = chunk.fields(row);
    return { chunk, row, fields, signature: JSON.stringify(fields) };
  });
}

/** A row is the same one if it keeps its name, its place, a corner, or all but its place. */
function compareRows(gone, fresh) {
  const corner = (index) => ({ chunk, fields }) => chunk.rowsPerThing > 1 && fields.position[index]?.join();
  const found = pairUp(gone.flatMap(rowsOf), fresh.flatMap(rowsOf), [
    ({ signature }) => signature,
    ({ chunk, fields }) => `${chunk.kind} ${fields.position}`,
    ({ chunk, fields }) => fields.name && `${chunk.kind} ${fields.name}`,
    ...[0, 1, 2].map(corner),
    ({ fields }) => JSON.stringify({ ...fields, position: null }),
    ({ fields }) => fields.mesh,
  ]);
  return { ...found, changed: found.pairs.filter(([old, now]) => old.signature !== now.signature) };
}

function frameOf({ head: { bounds: [low, high] } }) {
  const corners = [[low, low], [high, low], [high, high], [low, high]];
  return { points: corners.map(([a, b]) => [a[0], high[1], b[2]]) };
}

/** The ends or corners that are not where they were. */
function movedPoints([old, now], scene) {
  const before = pointsOf(old, scene).map(String);
  return pointsOf(now, scene).filter((point) => !before.includes(String(point)));
}

/**
 * Returns the things that are `fresh` and `gone`, those that `changed` as [old, new], the points that `moved`,
 * the `frames` of chunks that were not compared, the `successors` of records' ids, and `follow`, which gives
 * what a record or a row from before the change is now, or null.
 */
export function compare(change, scene) {
  const touched = [...change.gone.chunks, ...change.fresh.chunks];
  const exact = touched.reduce((sum, chunk) => sum + chunk.count / chunk.rowsPerThing, 0) <= MOST_ROWS;
  const frames = exact ? [] : [...new Map(touched.map((chunk) => [chunk.key, frameOf(chunk)])).values()];
  const records = compareRecords(change);
  const rows = exact ? compareRows(change.gone.chunks, change.fresh.chunks) : compareRows([], []);
  const [fresh, gone, changed] = ["fresh", "gone", "changed"].map((part) => records[part].concat(rows[part]));
  const { successors } = records;

  function follow({ record, chunk, row }) {
    if (record) {
      const now = scene.records.get(successors.get(record.id) ?? record.id);
      return now ? { record: now } : null;
    }
    if (!change.gone.chunks.includes(chunk)) return { chunk, row };
    return rows.pairs.find(([old]) => old.chunk === chunk && old.row === row)?.[1] ?? null;
  }

  const moved = changed.flatMap((pair) => movedPoints(pair, scene));
  return { fresh, gone, changed, moved, frames, successors, follow };
}
