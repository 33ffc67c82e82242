interface SlotCache {
  /**
   * Returns the slot that holds `key`. If there is none, it calls `fill` on the least recently used
   * slot.
   */
  load(key: string, fill: (slot: number) => void): number;
  keyAt(slot: number): string;
}

/**
 * Creates a least-recently-used cache that assigns look-up tables to `count` numbered slots. The
 * tables are kept from file to file, since most cameras use the same ones.
 */
export function slotCache(count: number): SlotCache {
  const keys = Array.from({ length: count }, () => "");
  const byAge = [...keys.keys()];
  return {
    load(key, fill) {
      let slot = keys.indexOf(key);
      if (slot < 0) {
        slot = byAge[0];
        keys[slot] = key;
        fill(slot);
      }
      byAge.push(...byAge.splice(byAge.indexOf(slot), 1));
      return slot;
    },
    keyAt: (slot) => keys[slot],
  };
}
