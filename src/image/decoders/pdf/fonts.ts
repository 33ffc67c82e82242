/**
 * Chooses installed fonts for text whose font is not embedded in the PDF. PDFium's built-in fonts
 * cover little more than Western European languages. The built-in fonts are still used wherever
 * they are enough, so that most pages look the same on every machine.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import { type InstalledFont, installedFonts } from "./installed-fonts.ts";

/** What PDFium asks for when it meets a font that is not embedded in the file. */
export interface FontRequest {
  name: string;
  weight: number;
  isItalic: boolean;
  style: keyof typeof FAMILIES;
}

/** A font that is not embedded, and the characters beyond Latin-1 that the page writes in it. */
export interface FontUse {
  name: string;
  characters: Set<string>;
  /** The subset of `characters` that PDFium's built-in fonts have no glyph for. */
  missing: Set<string>;
}

export type FontChooser = (request: FontRequest) => InstalledFont | undefined;

/**
 * Patterns that match font file names, for each style. The first pattern matches the preferred
 * families, whose letter widths equal those of PDF's standard fonts. The second matches any font of
 * that style.
 */
const FAMILIES = {
  sans: [/^(arial|helvetica|liberationsans)(?!n)/, /sans(?!mono)|gothic/],
  serif: [/^(times|liberationserif)/, /serif|mincho|song/],
  mono: [/^(cour|liberationmono)/, /mono/],
};

/** The name of the font that PDFium falls back to when another font lacks a character. */
const FALLBACK = "helvetica";
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}]/u;

/**
 * Reduces a font's name to a family, so that names in the PDF can be compared with those PDFium
 * asks for. All narrow fonts become `narrow`. Arial and PDFium's built-in Chrom Sans become
 * `helvetica`.
 */
function familyOf(name: string): string {
  if (/narrow|condensed/i.test(name)) return "narrow";
  const [family] = name.toLowerCase().replace(/[ @]/g, "").split(/[-,]/);
  return family.replace(/^(arial|chromsans)/, FALLBACK);
}

const isFor = (request: FontRequest, use: FontUse): boolean =>
  familyOf(use.name).startsWith(familyOf(request.name));

/**
 * Returns the installed font that has the most of the missing characters, or undefined if no font
 * has any. Ties go to the font that covers more of the other text, and then to the one that looks
 * most like the requested font.
 */
function bestFont(uses: FontUse[], request: FontRequest): InstalledFont | undefined {
  const missing = uses.flatMap((use) => [...use.missing]);
  // Add an "a" to the characters, to favour a font that can also draw any Latin text that appears
  // next to the missing characters.
  const all = ["a", ...uses.flatMap((use) => [...use.characters])];
  const candidates = installedFonts()
    .filter(({ has }) => missing.some(has))
    .map((font) => ({
      font,
      merits: [
        missing.filter(font.has).length,
        all.filter(font.has).length,
        font.name.startsWith(familyOf(request.name)),
        ...FAMILIES[request.style].map((family) => family.test(font.name)),
        font.isItalic === request.isItalic,
        -Math.abs(font.weight - request.weight),
      ].map(Number),
    }));
  candidates.sort((a, b) => b.merits.map((merit, at) => merit - a.merits[at]).find(Boolean) ?? 0);
  return candidates[0]?.font;
}

/**
 * Returns a function that answers PDFium's font requests with installed fonts when the page is
 * drawn again. Throws if a missing letter is in no installed font. A missing symbol does not throw,
 * because it is not worth refusing the page for.
 */
export function chooseFonts(uses: FontUse[], requests: FontRequest[]): FontChooser {
  const leftOver = uses.map((use): FontUse => {
    const missing = [...use.missing];
    checkLetters(missing);
    const request = requests.find((one) => isFor(one, use));
    const own =
      request &&
      bestFont(
        uses.filter((one) => isFor(request, one)),
        request,
      );
    const rest = new Set(missing.filter((character) => !own?.has(character)));
    return { name: FALLBACK, characters: rest, missing: rest };
  });
  return (request) =>
    bestFont(
      [...uses, ...leftOver].filter((use) => isFor(request, use)),
      request,
    );
}

/**
 * Returns the installed font that best draws `text`. Throws if `text` has a letter that is in no
 * installed font.
 */
export function fontForText(text: string): InstalledFont {
  const characters = new Set(text);
  checkLetters([...characters]);
  const request = { name: FALLBACK, weight: 400, isItalic: false, style: "sans" } as const;
  return bestFont([{ name: FALLBACK, characters, missing: characters }], request) as InstalledFont;
}

function checkLetters(characters: string[]): void {
  const letter = characters.find(
    (character) => /\p{L}/u.test(character) && !installedFonts().some(({ has }) => has(character)),
  );
  if (!letter) return;
  const code = letter.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  const [fonts, name] = CJK.test(letter) ? ["Noto CJK", "cjk"] : ["Noto", "core"];
  throw new ThumbsError(
    "UNSUPPORTED",
    `neither the PDF nor any installed font has its letter ${letter} (U+${code}); ` +
      `install a font that does, such as the ${fonts} fonts (fonts-noto-${name} on Debian and Ubuntu)`,
  );
}
