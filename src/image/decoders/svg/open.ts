/**
 * Opens an SVG. Its source is checked and rewritten first, because librsvg sets no memory limits
 * and silently skips what it does not support.
 */
import { Parser } from "htmlparser2";

import { ThumbsError } from "../../../basics/errors.ts";
import { unsupported } from "../damage.ts";
import type { Opener } from "../picture.ts";
import { readHeader, sharpPicture } from "../sharp.ts";
import {
  BYTES_PER_EMBEDDED_PIXEL,
  bytesOfDataUrl,
  dataUrl,
  drawable,
  EmbeddedPixels,
} from "./embedded.ts";
import { withoutEmojiFonts } from "./fonts.ts";
import { localName } from "./markup.ts";
import { withBrowserPlacement } from "./placement.ts";
import { isSvg } from "./sniff.ts";
import { Growth, plainText, tooLarge } from "./text.ts";
import { withTextLengths } from "./text-length.ts";
import { withoutVariables } from "./variables.ts";

/**
 * These two functions return the most elements, and the most characters of markup, that an SVG file
 * of `fileBytes` bytes may have once it is expanded. The limits keep librsvg's memory in proportion
 * to the file's size, since it needs about 3 kB for an element and 45 bytes for each character of a
 * path. Real drawings stay under the limits, even if the file is compressed.
 */
const maxElements = (fileBytes: number): number => Math.min(1e6, 1e5 + (fileBytes >> 1));
const maxMarkup = (fileBytes: number): number => 8e6 + 50 * fileBytes;
/** The deepest nesting of elements that libxml2, librsvg's parser, accepts. */
const MAX_DEPTH = 2048;
const MAX_NESTING = 4;
const LINKING_ELEMENTS = ["image", "feImage", "use", "include"];

interface Budget {
  growth: Growth;
  pixels: EmbeddedPixels;
  fileBytes: number;
  elements: number;
  /** The number of characters so far, not counting data URLs. */
  markup: number;
  /**
   * Whether every output is just a copy of the SVG file. If so, a feature that librsvg cannot draw
   * is not an error.
   */
  isCopied: boolean;
}

/** An attribute that holds a data URL, and where it lies in the text. */
interface EmbeddedLink {
  name: string;
  bytes: Buffer;
  start: number;
  end: number;
}

function linksIn(svg: string, budget: Budget): EmbeddedLink[] {
  const links: EmbeddedLink[] = [];
  const open = { all: 0, switch: 0, foreignObject: 0 };
  const limit = maxElements(budget.fileBytes);
  let element = "";
  const count = (name: string, by: number): void => {
    open.all += by;
    if (open.all > MAX_DEPTH) throw tooLarge(`its elements lie over ${MAX_DEPTH} deep`);
    if (name === "switch" || name === "foreignObject") open[name] += by;
  };
  const parser: Parser = new Parser(
    {
      onopentagname(name) {
        if (++budget.elements > limit) throw tooLarge(`it has over ${limit} elements`);
        element = localName(name);
        count(element, 1);
      },
      onclosetag: (name) => count(localName(name), -1),
      onattribute(name, value) {
        const bytes =
          localName(name) === "href" && LINKING_ELEMENTS.includes(element) && bytesOfDataUrl(value);
        if (bytes && bytes.length > 0)
          links.push({ name, bytes, start: parser.startIndex, end: parser.endIndex });
      },
      ontext(text) {
        // HTML inside a <switch> is harmless, because librsvg draws the switch's fallback instead.
        if (open.foreignObject > 0 && open.switch === 0 && text.trim() && !budget.isCopied)
          throw unsupported("HTML inside SVG (foreignObject)");
      },
    },
    { xmlMode: true },
  );
  parser.end(svg);
  return links;
}

/**
 * Returns the result of `step`. If `step` throws because the drawing uses an unsupported feature,
 * and every output is just a copy of the SVG file, returns `instead`. Any other error is rethrown.
 */
async function orIfCopied(
  instead: string,
  { isCopied }: Budget,
  step: () => string | Promise<string>,
): Promise<string> {
  try {
    return await step();
  } catch (error) {
    if (isCopied && error instanceof ThumbsError && error.code === "UNSUPPORTED") return instead;
    throw error;
  }
}

async function prepare(bytes: Buffer, budget: Budget, depth: number): Promise<Buffer> {
  if (depth > MAX_NESTING) throw unsupported(`SVGs nested over ${MAX_NESTING} deep`);
  const text = plainText(bytes, budget.growth);
  const svg = await orIfCopied(text, budget, () => withoutVariables(text, budget.growth));
  const links = linksIn(svg, budget);
  budget.markup += links.reduce((left, { start, end }) => left - (end - start), svg.length);
  if (budget.markup > maxMarkup(budget.fileBytes))
    throw tooLarge(`its markup expands to over ${maxMarkup(budget.fileBytes)} characters`);
  const parts: string[] = [];
  let copied = 0;
  for (const { name, bytes: embedded, start, end } of links) {
    const url = isSvg(embedded)
      ? dataUrl("svg+xml", await prepare(embedded, budget, depth + 1))
      : await orIfCopied("", budget, () => drawable(embedded, budget.pixels));
    parts.push(svg.slice(copied, start), `${name}="${url}"`);
    copied = end;
  }
  const checked = [...parts, svg.slice(copied)].join("");
  const mended = withoutEmojiFonts(withBrowserPlacement(checked));
  return Buffer.from(await withTextLengths(mended, budget.growth));
}

export const open: Opener = async (file, { job }) => {
  const budget = {
    growth: new Growth(),
    pixels: new EmbeddedPixels(job.maxPixels),
    fileBytes: file.size,
    elements: 0,
    markup: 0,
    isCopied: job.recipes.length > 0 && job.recipes.every(({ copiesSvg }) => copiesSvg),
  };
  // sharp gets bytes and never a path, because with a path librsvg would embed other files from
  // that folder.
  const svg = await prepare(await file.whole(), budget, 0);
  // `unlimited` lifts libxml2's limit of 10 MB for one attribute, which an embedded photo can
  // exceed. That is safe here, because every XML entity has already been expanded.
  const picture = sharpPicture(svg, {
    ...(await readHeader(svg, { unlimited: true })),
    decodesPerSize: true,
    decode: "reduced",
  });
  return {
    ...picture,
    isVector: true,
    cost: () => ({
      memory: budget.pixels.count * BYTES_PER_EMBEDDED_PIXEL,
      seconds: Number.POSITIVE_INFINITY,
    }),
  };
};
