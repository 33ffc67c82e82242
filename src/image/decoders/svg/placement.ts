/** Rewrites the parts of an SVG that librsvg would size or place differently from a browser. */
import { replaceInMarkup } from "./markup.ts";

const SYMBOL = /<symbol\s[^<>]*>/g;
const USE = /<use\s[^<>]*(?:\/>|>\s*<\/use>)/g;
const PHYSICAL_LENGTH = /(?<=[\s"':,(])(-?(?:\d+(?:\.\d+)?|\.\d+))(in|cm|mm|pc|pt)(?=[\s"';,/)}])/g;
const UNITS_PER_INCH: Record<string, number> = { in: 1, cm: 2.54, mm: 25.4, pc: 6, pt: 72 };

export const withBrowserPlacement = (svg: string): string =>
  withSymbolViewports(withTopBaselines(inPixels(svg)));

/**
 * Converts lengths in physical units to pixels, at the 96 pixels to an inch that browsers use.
 * libvips uses only 72, which would make `12pt` text too small.
 */
const inPixels = (svg: string): string =>
  replaceInMarkup(svg, (markup) =>
    markup.replace(
      PHYSICAL_LENGTH,
      (_, length, unit) => `${(96 * length) / UNITS_PER_INCH[unit]}px`,
    ),
  );

const attribute = (tag: string, name: string): string | undefined =>
  new RegExp(`\\s${name}\\s*=\\s*["']([^"']*)`).exec(tag)?.[1];

/**
 * Finds each `<use>` that draws a `<symbol>` with no `viewBox`, and wraps the `<use>` in an `<svg>`
 * of the same size. Percentages in such a symbol should be relative to the size of the `<use>`.
 * Without the wrapper, librsvg takes them as relative to the whole drawing, so only a corner of an
 * embedded photo would show.
 */
function withSymbolViewports(svg: string): string {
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

/**
 * Replaces the top alignment of a text with a downward shift of 0.9 em, because librsvg draws
 * top-aligned text too high. In common fonts, the baseline lies 0.9 em below the top.
 */
const withTopBaselines = (svg: string): string =>
  svg.replace(/<text\s[^<>]*>/g, (tag) =>
    attribute(tag, "dy") === undefined
      ? tag.replace('dominant-baseline="text-before-edge"', 'dominant-baseline="auto" dy="0.9em"')
      : tag,
  );
