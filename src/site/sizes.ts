/** Limits a `sizes` attribute to a picture's own width. */

/**
 * Replaces every character inside parentheses with an underscore, so that commas and spaces there
 * are not taken for separators.
 */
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
 * Caps each entry of a `sizes` attribute at `width`, so that `100vw` becomes `min(100vw, 640px)`. A
 * browser lays a picture out as if it were as wide as `sizes` says, so a plain `100vw` would
 * stretch a small picture.
 */
export function cappedSizes(sizes: string, width: number): string {
  const entries: string[] = [];
  for (const { 0: entry, index } of outlineOf(sizes).matchAll(/[^,]+/g)) {
    // An entry is an optional media condition and then a length, which may be a function.
    const lengthAt = index + entry.search(/[^\s()]+(\(_*\))?\s*$/);
    const length = sizes.slice(lengthAt, index + entry.length).trim();
    // Drop an entry that has no length, or whose length is `auto` or a percentage. `auto` makes a
    // browser ignore the picture's own size, and `sizes` does not allow percentages.
    if (lengthAt < index || /^auto$|%/i.test(length)) continue;
    const capped = /^[\d.]+(px)?$/i.test(length)
      ? `${Math.min(Number.parseFloat(length), width)}px`
      : `min(${length}, ${width}px)`;
    const condition = sizes.slice(index, lengthAt).trim();
    if (!condition) return [...entries, capped].join(", ");
    entries.push(`${condition} ${capped}`);
  }
  // If no media condition matches, a browser uses 100vw. Add a last entry that caps this default
  // too.
  return [...entries, `min(100vw, ${width}px)`].join(", ");
}
