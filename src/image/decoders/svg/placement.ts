/** Rewrites two things that librsvg draws in the wrong place. Excalidraw's drawings use both. */

const SYMBOL = /<symbol\s[^<>]*>/g;
const USE = /<use\s[^<>]*(?:\/>|>\s*<\/use>)/g;

const attribute = (tag: string, name: string): string | undefined =>
  new RegExp(`\\s${name}\\s*=\\s*["']([^"']*)`).exec(tag)?.[1];

/**
 * In a `<symbol>` with no `viewBox`, percentages should be shares of the `<use>` that draws it.
 * librsvg takes them as shares of the whole drawing, so only a corner of an embedded photo would
 * show. Wrapping each such `<use>` in an `<svg>` of its own size gives the right result.
 */
export function withSymbolViewports(svg: string): string {
  const symbols = svg.match(SYMBOL)?.filter((tag) => !attribute(tag, "viewBox")) ?? [];
  if (symbols.length === 0) return svg;
  const links = new Set(symbols.map((tag) => `#${attribute(tag, "id")}`));
  return svg.replace(USE, (use) => {
    const [link, width, height] = ["(?:\\w+:)?href", "width", "height"].map((name) =>
      attribute(use, name),
    );
    if (!links.has(link ?? "") || !width || !height || use.includes("%")) return use;
    return `<svg width="${width}" height="${height}" overflow="visible">${use}</svg>`;
  });
}

/** librsvg sets top-aligned text too high. In common fonts the baseline lies 0.9 em below the top. */
export const withTopBaselines = (svg: string): string =>
  svg.replace(/<text\s[^<>]*>/g, (tag) =>
    attribute(tag, "dy") === undefined
      ? tag.replace('dominant-baseline="text-before-edge"', 'dominant-baseline="auto" dy="0.9em"')
      : tag,
  );
