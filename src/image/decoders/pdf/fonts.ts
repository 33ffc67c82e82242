/**
 * Chooses installed fonts for the text that a PDF has no font for. PDFium's built-in fonts cover
 * little more than Western European languages. They are used wherever they are enough, so that
 * most pages look the same on every machine.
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
  /** Those of the characters that are on the page and that PDFium's built-in fonts lack. */
  missing: Set<string>;
}

export type FontChooser = (request: FontRequest) => InstalledFont | undefined;

/**
 * File names for each style: first the families with the widths of PDF's standard fonts, then any.
 */
const FAMILIES = {
  sans: [/^(arial|helvetica|liberationsans)(?!n)/, /sans(?!mono)|gothic/],
  serif: [/^(times|liberationserif)/, /serif|mincho|song/],
  mono: [/^(cour|liberationmono)/, /mono/],
};

/** When a font lacks a character, PDFium looks for it in this one. */
const FALLBACK = "helvetica";
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}]/u;

/**
 * Simplifies a font's name, so that it matches the name in PDFium's request. PDFium asks for all
 * narrow fonts as one, and for Helvetica in place of Arial and of its own Chrom Sans.
 */
function familyOf(name: string): string {
  if (/narrow|condensed/i.test(name)) return "narrow";
  const [family] = name.toLowerCase().replace(/[ @]/g, "").split(/[-,]/);
  return family.replace(/^(arial|chromsans)/, FALLBACK);
}

const isFor = (request: FontRequest, use: FontUse): boolean =>
  familyOf(use.name).startsWith(familyOf(request.name));

/** Returns the font that has the most of the missing characters, and then the closest look. */
function bestFont(uses: FontUse[], request: FontRequest): InstalledFont | undefined {
  const missing = uses.flatMap((use) => [...use.missing]);
  // The "a" favours a font that can also draw the Latin text among the missing characters.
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
 * Decides how to answer PDFium's `requests` when the page is drawn again. Throws if no installed
 * font has one of the missing letters. A missing symbol is not worth refusing the page for.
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

/** Returns the installed font that best draws `text`. Throws if no font has one of its letters. */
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
