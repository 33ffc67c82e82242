/**
 * Implements SVG's `textLength` attribute, which librsvg ignores. Badges and diagrams use the
 * attribute to make text fit its box in any font. This module first draws a copy of each such text,
 * to measure its natural width. It then changes the text's letter spacing or scale, so that the
 * width equals `textLength`.
 */
import escapeHtml from "escape-html";
import { Parser } from "htmlparser2";
import { sharp } from "../../sharp.ts";
import { localName, STYLE_SHEET } from "./markup.ts";
import type { Growth } from "./text.ts";

type SvgAttributes = Record<string, string>;

interface OpenElement {
  name: string;
  attributes: SvgAttributes;
  /** Where the element's opening tag starts and ends in the source. */
  tag: [number, number];
  /**
   * The tag name to use when the element is copied for measuring. Every element that is not text
   * becomes a <g>.
   */
  kind: "text" | "tspan" | "g";
  /** The element's content so far, as plain text and as markup for the copy. */
  text: string;
  markup: string;
}

interface FittedText extends OpenElement {
  /** The `textLength` attribute, in the SVG's own units. */
  length: number;
  /** The number of letters that the element draws. */
  letters: number;
  /** Markup for measuring: the element inside its ancestors, whose fonts it inherits. */
  copy: string;
}

/**
 * Sizes, in pixels, for the temporary drawing in which texts are measured. ROW_WIDTH and ROW_HEIGHT
 * are the size of the row that holds one copy of a text. Each copy is scaled so that its
 * `textLength` equals TARGET. INSET is the margin at the left and right ends of a row.
 */
const [ROW_WIDTH, ROW_HEIGHT, TARGET, INSET] = [960, 12, 200, 48];
const TEXTS_PER_DRAWING = 250;
const AFFECTS_FONT = /^(class|id|style|font.*|xml:(space|lang))$/;
/**
 * CSS for the copies of the texts that are drawn for measuring. It overrides every style that would
 * move or hide a text, or change its spacing.
 */
const PLAIN = `transform:none; clip-path:none; mask:none; filter:none; opacity:1; display:inline;
  visibility:visible; fill:#000; fill-opacity:1; stroke:none; letter-spacing:0; direction:ltr;
  text-anchor:inherit; dominant-baseline:auto; baseline-shift:0;`.replaceAll(";", " !important;");

const openingTag = (name: string, attributes: [string, string][]): string =>
  `<${name}${attributes.map(([key, value]) => ` ${key}="${escapeHtml(value)}"`).join("")}>`;

export async function withTextLengths(svg: string, growth: Growth): Promise<string> {
  if (!svg.includes("textLength")) return svg;
  const texts = findTexts(svg, growth);
  const sheets = Array.from(svg.matchAll(STYLE_SHEET), ([, sheet]) => `<style>${sheet}</style>`);
  const widths: number[] = [];
  for (let start = 0; start < texts.length; start += TEXTS_PER_DRAWING)
    widths.push(...(await measure(texts.slice(start, start + TEXTS_PER_DRAWING), sheets.join(""))));
  let [fitted, copied] = ["", 0];
  for (const [index, text] of texts.entries()) {
    // A text with nothing to draw has no width.
    if (!(widths[index] > 0)) continue;
    const attributes = Object.entries({ ...text.attributes, ...fitting(text, widths[index]) });
    fitted += svg.slice(copied, text.tag[0]) + openingTag(text.name, attributes);
    copied = text.tag[1];
  }
  return fitted + svg.slice(copied);
}

/** Returns the attributes that bring a text from its natural `width` to its `textLength`. */
function fitting({ kind, attributes, length, letters }: FittedText, width: number): SvgAttributes {
  const { lengthAdjust, style = "", transform = "", x = "0" } = attributes;
  const origin = Number(x.replace("px", ""));
  // A <tspan> cannot be transformed, so it is always fitted by its spacing.
  const isScaled = lengthAdjust === "spacingAndGlyphs" && kind === "text" && !Number.isNaN(origin);
  const spacing = isScaled || letters < 2 ? 0 : (length - width) / (letters - 1);
  const scale = length / width;
  return {
    style: `${style};letter-spacing:${spacing.toFixed(4)}px`,
    ...(isScaled && { transform: `${transform} matrix(${scale} 0 0 1 ${origin * (1 - scale)} 0)` }),
  };
}

/** Returns an element around `content`, with only the attributes that can affect the font. */
function copyOf({ kind, attributes }: OpenElement, content: string): string {
  const kept = Object.entries(attributes).filter(([key]) => AFFECTS_FONT.test(key));
  return `${openingTag(kind, kept)}${content}</${kind}>`;
}

function findTexts(svg: string, growth: Growth): FittedText[] {
  const texts: FittedText[] = [];
  const open: OpenElement[] = [];
  const textParent = () => (open.at(-1)?.kind === "g" ? undefined : open.at(-1));
  const append = (text: string, markup: string): void => {
    const parent = textParent();
    if (parent) Object.assign(parent, { text: parent.text + text, markup: parent.markup + markup });
  };
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        const isSpan = textParent() && ["tspan", "a"].includes(localName(name));
        const kind = isSpan ? "tspan" : localName(name) === "text" ? "text" : "g";
        const tag: OpenElement["tag"] = [parser.startIndex, parser.endIndex + 1];
        open.push({ name, attributes, tag, kind, text: "", markup: "" });
      },
      ontext: (text) => append(text, escapeHtml(text)),
      onclosetag() {
        const element = open.pop() as OpenElement;
        if (element.kind === "tspan") append(element.text, copyOf(element, element.markup));
        const fitted = toFit(element, open);
        if (!fitted) return;
        growth.add(fitted.copy.length);
        texts.push(fitted);
      },
    },
    { xmlMode: true },
  );
  parser.end(svg);
  return texts.sort((a, b) => a.tag[0] - b.tag[0]);
}

/**
 * Prepares an element for measuring. Returns undefined if it has no `textLength`, or too little
 * text to fit to that length.
 */
function toFit(element: OpenElement, ancestors: OpenElement[]): FittedText | undefined {
  const { kind, attributes, text, markup } = element;
  const length = Number(attributes.textLength?.replace("px", ""));
  if (!(length > 0 && text.trim())) return undefined;
  const collapsed = text.replace(/[ \t\r\n]+/g, " ");
  const drawn = kind === "text" ? collapsed.replace(/^ | $/g, "") : collapsed;
  // librsvg drops the spaces at the ends of a span, even no-break spaces, although they are part of
  // the span's width. Setting `xml:space` prevents that. Set it only if the text has no extra
  // whitespace that should be collapsed.
  if (drawn === text) attributes["xml:space"] = "preserve";
  const chain = [...ancestors, element];
  const keepsSpaces = chain.some((one) => one.attributes["xml:space"] === "preserve");
  const letters = [...(keepsSpaces ? text : drawn.trim()).replace(/\p{M}/gu, "")].length;
  if (letters < 2 && !attributes.lengthAdjust) return undefined;
  const copy = chain.reduceRight((content, one) => copyOf(one, content), markup);
  return { ...element, length, letters, copy };
}

/**
 * Returns each text's natural width in the SVG's own units. Each text is drawn twice: left-aligned
 * in one row, and right-aligned in the next. The wider the text, the closer together the centres of
 * the two copies are, so their distance gives the width.
 */
async function measure(texts: FittedText[], sheets: string): Promise<number[]> {
  const rows = texts.flatMap(({ copy, length, letters }, index) =>
    ["start", "end"].map((anchor, second) => {
      const [x, y] = [second ? ROW_WIDTH - INSET : INSET, (2 * index + second) * ROW_HEIGHT];
      // The vertical scale is separate, and makes the letters about as high as the row.
      const matrix = `${TARGET / length} 0 0 ${(0.5 * ROW_HEIGHT * letters) / length} ${x} ${0.8 * ROW_HEIGHT}`;
      return `<svg y="${y}" width="${ROW_WIDTH}" height="${ROW_HEIGHT}" style="overflow:hidden"><g class="measured" style="text-anchor:${anchor}" transform="matrix(${matrix})">${copy}</g></svg>`;
    }),
  );
  const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="${ROW_WIDTH}" height="${rows.length * ROW_HEIGHT}">${sheets}<style>.measured *{${PLAIN}}</style>${rows.join("")}</svg>`;
  const ink = await sharp(Buffer.from(drawing), { unlimited: true })
    .extractChannel("alpha")
    .raw()
    .toBuffer();
  const centreOfInk = (row: number): number => {
    let [total, moment] = [0, 0];
    for (let at = row * ROW_WIDTH * ROW_HEIGHT; at < (row + 1) * ROW_WIDTH * ROW_HEIGHT; at++) {
      total += ink[at];
      moment += ink[at] * (at % ROW_WIDTH);
    }
    return moment / total;
  };
  return texts.map(({ length }, index) => {
    const distance = centreOfInk(2 * index + 1) - centreOfInk(2 * index);
    return ((ROW_WIDTH - 2 * INSET - distance) * length) / TARGET;
  });
}
