/** Limits a `sizes` attribute to a picture's own width. */

/** Replaces everything inside the outermost brackets with underscores. */
function outlineOf(text: string): string {
  let depth = 0;
  return text.replace(/./gs, (one) => {
    if (one === ")") depth--;
    const shown = depth > 0 ? "_" : one;
    if (one === "(") depth++;
    return shown;
  });
}

/**
 * A browser lays a picture out as if it were as wide as `sizes` says, so `100vw` would stretch a
 * small one. This turns `100vw` into `min(100vw, 640px)`, in each entry of the list.
 */
export function cappedSizes(sizes: string, width: number): string {
  const entries: string[] = [];
  for (const { 0: entry, index } of outlineOf(sizes).matchAll(/[^,]+/g)) {
    // An entry is an optional media condition and then a length, which may be a function.
    const lengthAt = index + entry.search(/[^\s()]+(\(_*\))?\s*$/);
    const length = sizes.slice(lengthAt, index + entry.length).trim();
    // `auto` makes a browser ignore the picture's own size, and percentages are not allowed here.
    if (lengthAt < index || /^auto$|%/i.test(length)) continue;
    const capped = /^[\d.]+(px)?$/i.test(length)
      ? `${Math.min(Number.parseFloat(length), width)}px`
      : `min(${length}, ${width}px)`;
    const condition = sizes.slice(index, lengthAt).trim();
    if (!condition) return [...entries, capped].join(", ");
    entries.push(`${condition} ${capped}`);
  }
  // Where no condition holds, a browser uses 100vw.
  return [...entries, `min(100vw, ${width}px)`].join(", ");
}
