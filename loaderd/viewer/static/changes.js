// Finds the things that a save changed. The daemon sends whole chunks, so their rows are compared here.

const MOST_ROWS = 60_000; // Past this, whole chunks are outlined.

function thingsBySignature(chunks) {
  const things = new Map();
  for (const chunk of chunks) {
    for (let row = 0; row < chunk.count; row += chunk.rowsPerThing) {
      const signature = JSON.stringify(chunk.fields(row));
      if (!things.has(signature)) things.set(signature, []);
      things.get(signature).push({ chunk, row });
    }
  }
  return things;
}

const surplus = (things, others) =>
  [...things].flatMap(([signature, equals]) => equals.slice(others.get(signature)?.length ?? 0));

function frameOf({ head: { bounds: [low, high] } }) {
  const corners = [[low, low], [high, low], [high, high], [low, high]];
  return { points: corners.map(([a, b]) => [a[0], high[1], b[2]]) };
}

/**
 * Returns the things that are `added` (new, or in their new state) and `removed` (gone, or as they
 * were), the `frames` of chunks that were not compared, and `follow`, which gives what a thing from
 * before the change is now, or null.
 */
export function compare({ gone, fresh }, scene) {
  const added = fresh.records.map((record) => ({ record }));
  const removed = gone.records.map((record) => ({ record }));
  const touched = [...gone.chunks, ...fresh.chunks];
  const exact = touched.reduce((sum, chunk) => sum + chunk.count / chunk.rowsPerThing, 0) <= MOST_ROWS;
  const frames = exact ? [] : [...new Map(touched.map((chunk) => [chunk.key, frameOf(chunk)])).values()];
  const [before, after] = [gone, fresh].map(({ chunks }) => thingsBySignature(exact ? chunks : []));
  const [addedRows, removedRows] = [surplus(after, before), surplus(before, after)];

  function follow({ record, chunk, row, diagnostic }) {
    if (diagnostic) {
      const same = (other) => ["code", "file", "message"].every((key) => other[key] === diagnostic[key]);
      const alike = scene.diagnostics.filter(same);
      const now = alike.find(({ line }) => line === diagnostic.line) ?? alike[0];
      return now ? { diagnostic: now } : null;
    }
    if (record) {
      const now = record.kind === "node" ? scene.nodes[record.index] : scene.records.get(record.id);
      return now ? { record: now } : null;
    }
    if (!gone.chunks.includes(chunk)) return { chunk, row };
    const fields = chunk.fields(row);
    const namesake = (thing) => fields.name && thing.chunk.fields(thing.row).name === fields.name;
    return after.get(JSON.stringify(fields))?.[0] ?? addedRows.find(namesake) ?? null;
  }

  return { added: added.concat(addedRows), removed: removed.concat(removedRows), frames, follow };
}
