/** Keeps emoji fonts out of an SVG's lists of font families. */
import { replaceInMarkup } from "./markup.ts";

/** A `font` or `font-family` attribute or CSS property, with its value. */
const FONT_LIST = /\bfont(?:-family)?\s*(?:=\s*(?:"[^"]*"|'[^']*')|:(?:&#?\w+;|[^;}])*)/gi;
/**
 * Matches a font name that fontconfig resolves to any installed emoji font. The group captures the
 * comma after the name, if there is one.
 */
const EMOJI_FONT =
  /\b(?:(?:(?:Apple|Noto|Twitter) Color |(?:Segoe UI|Android|Noto) )?Emoji(?: ?One(?: Color| Mozilla)?| Two)?|Twemoji(?: Mozilla)?|JoyPixels)\b(?=(?:["']|&\w+;)?\s*(,)?)/gi;
const GENERIC_FAMILY = /\b(?:serif|monospace|cursive|fantasy|system-ui)\b/i;

/**
 * Replaces the names of emoji fonts in an SVG's font lists. Excalidraw and many style sheets end
 * their lists with an emoji font. If no earlier font is installed, librsvg takes digits and spaces
 * from the emoji font, which makes them as wide as an emoji. Real emoji are still drawn, because
 * Pango chooses an emoji font for them by itself.
 */
export function withoutEmojiFonts(svg: string): string {
  if (!/emoji|joypixels/i.test(svg)) return svg;
  return replaceInMarkup(svg, (markup) =>
    markup.replace(FONT_LIST, (list) => {
      // Browsers use Times when they know none of the fonts in a list. To match them, an emoji font
      // at the end of a list becomes Times, unless the list names a generic family.
      const lastResort = GENERIC_FAMILY.test(list) ? "no-such-font" : "Times New Roman";
      return list.replace(EMOJI_FONT, (_, comma) => (comma ? "no-such-font" : lastResort));
    }),
  );
}
