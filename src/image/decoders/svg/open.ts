/** SVG. Its text is checked and rewritten for librsvg, which has no limits and skips what it lacks. */
import { Parser } from "htmlparser2";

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
import { isSvg } from "./sniff.ts";
import { Growth, plainText, tooLarge } from "./text.ts";
import { withoutVariables } from "./variables.ts";

/**
 * librsvg takes about 3 kB for an element and 45 bytes for a character of a path. Real drawings do
 * not compress so well as to pass these, which keep its memory in proportion to the file.
 */
const maxElements = (fileBytes: number): number => Math.min(1e6, 1e5 + (fileBytes >> 1));
const maxMarkup = (fileBytes: number): number => 8e6 + 50 * fileBytes;
/** That of libxml2. */
const MAX_DEPTH = 2048;
const MAX_NESTING = 4;
const LINKING_ELEMENTS = ["image", "feImage", "use", "include"];

interface Budget {
  growth: Growth;
  pixels: EmbeddedPixels;
  fileBytes: number;
  elements: number;
  /** Characters outside data URLs. */
  markup: number;
}

/** An attribute that holds a data URL, and where it lies in the text. */
interface Link {
  name: string;
  bytes: Buffer;
  start: number;
  end: number;
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

function linksIn(svg: string, budget: Budget): Link[] {
  const links: Link[] = [];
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
        // Within a switch, there is a fallback to draw.
        if (open.foreignObject > 0 && open.switch === 0 && text.trim())
          throw unsupported("HTML inside SVG (foreignObject)");
      },
    },
    { xmlMode: true },
  );
  parser.end(svg);
  return links;
}

async function prepare(bytes: Buffer, budget: Budget, depth: number): Promise<Buffer> {
  if (depth > MAX_NESTING) throw unsupported(`SVGs nested over ${MAX_NESTING} deep`);
  const svg = withoutVariables(plainText(bytes, budget.growth), budget.growth);
  const links = linksIn(svg, budget);
  budget.markup += links.reduce((left, { start, end }) => left - (end - start), svg.length);
  if (budget.markup > maxMarkup(budget.fileBytes))
    throw tooLarge(`its markup expands to over ${maxMarkup(budget.fileBytes)} characters`);
  const parts: string[] = [];
  let copied = 0;
  for (const { name, bytes: embedded, start, end } of links) {
    const url = isSvg(embedded)
      ? dataUrl("svg+xml", await prepare(embedded, budget, depth + 1))
      : await drawable(embedded, budget.pixels);
    parts.push(svg.slice(copied, start), `${name}="${url}"`);
    copied = end;
  }
  return Buffer.from([...parts, svg.slice(copied)].join(""));
}

export const open: Opener = async (file, { job }) => {
  const budget = {
    growth: new Growth(),
    pixels: new EmbeddedPixels(job.maxPixels),
    fileBytes: file.size,
    elements: 0,
    markup: 0,
  };
  // Given a path, librsvg would embed the files beside it.
  const svg = await prepare(await file.whole(), budget, 0);
  // With no entities left, all that this lifts is libxml2's limit of 10 MB on one attribute.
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
