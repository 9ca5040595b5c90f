// Finds which of some new items is which of some old ones.

/**
 * Each of `keys` pairs, in order, the items that the earlier ones have left and that it gives the same key.
 * It is called with an item and whether that is old. An item without a key waits for the next.
 * Returns the `pairs` as [old, new], and what is left as `gone` and `fresh`.
 */
export function pairUp(gone, fresh, keys) {
  const pairs = [];
  for (const keyOf of keys) {
    if (!gone.length || !fresh.length) break;
    const waiting = Map.groupBy(gone.toReversed(), (item) => keyOf(item, true));
    const paired = new Set();
    fresh = fresh.filter((item) => {
      const key = keyOf(item, false);
      const old = key ? waiting.get(key)?.pop() : undefined;
      if (!old) return true;
      pairs.push([old, item]);
      paired.add(old);
      return false;
    });
    gone = gone.filter((item) => !paired.has(item));
  }
  return { pairs, gone, fresh };
}
