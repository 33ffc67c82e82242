/** Larger arrays are not kept, so that one panorama does not hold its memory for the whole run. */
const MOST_KEPT = 1 << 23;

/** Reuses one array between calls: fresh memory costs a page fault for every 4 KB. */
export function scratch<T extends Int16Array | Uint8ClampedArray>(
  Type: new (length: number) => T,
): (length: number) => T {
  let kept = new Type(0);
  return (length) => {
    if (length > MOST_KEPT) return new Type(length);
    if (length > kept.length) kept = new Type(length);
    return kept.subarray(0, length) as T;
  };
}
