/**
 * Replaces CSS variables with their values. librsvg does not support variables, and draws a colour
 * that is given by a variable as black.
 */
import { unsupported } from "../damage.ts";
import { replaceInMarkup, STYLE_SHEET } from "./markup.ts";
import type { Growth } from "./text.ts";

const STYLE_ATTRIBUTE = /\sstyle\s*=\s*(?:"([^"]*)"|'([^']*)')/g;
const DEFINITION = /(?<![\w-])(--[\w-]+)\s*:([^;}]*)/g;
/**
 * Matches a var() that has no other var() inside it. Its fallback may call a function, such as
 * rgb().
 */
const USE = /var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|(?<!var)\([^()]{0,200}\)){0,200}))?\)/g;
const MAX_DEPTH = 16;

/**
 * Removes the @media blocks from a style sheet, since rules for a dark theme or for print do not
 * apply to a thumbnail.
 */
function withoutMediaRules(sheet: string): string {
  let [kept, depth, isInside] = ["", 0, false];
  for (const token of sheet.replace(/\/\*[\s\S]*?(\*\/|$)/g, "").split(/(@media|[{}])/)) {
    if (token === "@media") isInside = true;
    if (!isInside) kept += token;
    else if (token === "{") depth++;
    else if (token === "}" && --depth === 0) isInside = false;
  }
  return kept;
}

/**
 * Replaces each use of a CSS variable with its value. Throws if a variable that is used has several
 * different values, since choosing among them would need the whole CSS cascade.
 */
export function withoutVariables(svg: string, growth: Growth): string {
  if (!svg.includes("var(")) return svg;
  const styles = [
    ...Array.from(svg.matchAll(STYLE_SHEET), ([, sheet]) => withoutMediaRules(sheet)),
    ...Array.from(svg.matchAll(STYLE_ATTRIBUTE), ([, double, single]) => double ?? single),
  ];
  const values = new Map<string, Set<string>>();
  for (const [, name, value] of styles.join(";").matchAll(DEFINITION)) {
    // The value may end up inside a double-quoted attribute, so its own quotes become single ones.
    const plain = value.replace("!important", "").replaceAll('"', "'").trim();
    values.set(name, (values.get(name) ?? new Set()).add(plain));
  }
  const substitute = (_: string, name: string, fallback = "inherit"): string => {
    const [value = fallback.trim(), other] = values.get(name) ?? [];
    if (other !== undefined) throw unsupported(`a CSS variable with several values (${name})`);
    growth.add(value.length);
    return value;
  };
  return replaceInMarkup(svg, (part) => {
    let text = part;
    for (let depth = 0; depth < MAX_DEPTH && text.includes("var("); depth++)
      text = text.replace(USE, substitute);
    return text;
  });
}
