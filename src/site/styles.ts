/**
 * Finds what a site's CSS says about the size of a picture. `width` and `height` attributes act as
 * the weakest of rules, and would stretch a picture of which the CSS sets only the other side.
 */
import { compile } from "css-select";
import type { DomUtils } from "htmlparser2";
import { type AtRule, type Container, type Document, list, parse, type Rule } from "postcss";
import { readText } from "./files.ts";
import type { Site } from "./site.ts";

export type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];
export type Axis = "width" | "height";

export interface SizeRule {
  axis: Axis;
  /** A `min-` or `max-`, which works beside an attribute instead of replacing it. */
  isLimit: boolean;
  /** It leaves the size to the picture, as `auto` does. */
  isNatural: boolean;
  /** It holds only sometimes, as under `@media`. */
  isConditional: boolean;
}

export interface Sheet {
  rules: { rule: SizeRule; matches(element: Element): boolean }[];
  /** Some of it is remote, or could not be read. */
  hasGaps: boolean;
}

const SIZE_PROPERTY = /^((?:min|max)-)?(width|height|inline-size|block-size|aspect-ratio)$/i;
const NATURAL = /^(auto|none|0|initial|unset|revert.*|.*-content)$/i;
const UNREAD: Sheet = { rules: [], hasGaps: true };

const joinSheets = (sheets: Sheet[]): Sheet => ({
  rules: sheets.flatMap(({ rules }) => rules),
  hasGaps: sheets.some(({ hasGaps }) => hasGaps),
});

/** A sheet as it applies under a `media` attribute or the condition of an `@import`. */
export function under(media: string | undefined, sheet: Sheet): Sheet {
  if (/^\s*(all|screen|layer(\(.*\))?)?\s*$/i.test(media ?? "")) return sheet;
  const rules = sheet.rules.map((one) => ({ ...one, rule: { ...one.rule, isConditional: true } }));
  return { ...sheet, rules };
}

/** The selector of a block, with those that it is nested in. */
function contextOf(block: Container | Document | undefined): {
  selector?: string;
  isConditional: boolean;
} {
  if (!block) return { isConditional: false };
  const outer = contextOf(block.parent);
  if (block.type === "atrule")
    return (block as AtRule).name === "layer" ? outer : { ...outer, isConditional: true };
  if (block.type !== "rule") return outer;
  const selectors = (block as Rule).selectors.map((own) =>
    outer.selector
      ? (own.includes("&") ? own : `& ${own}`).replaceAll("&", () => `:is(${outer.selector})`)
      : own,
  );
  return { ...outer, selector: selectors.join(",") };
}

/** One by one, since a list may also name states and pseudo-elements that css-select refuses. */
const matchersOf = (selector: string): ((element: Element) => boolean)[] =>
  list.comma(selector).flatMap((one) => {
    try {
      return compile<Element["children"][number], Element>(one);
    } catch {
      return [];
    }
  });

export class Styles {
  /** By their text, or by their path. Most pages of a site have the same. */
  private readonly inline = new Map<string, Sheet>();
  private readonly files = new Map<string, Sheet>();

  constructor(private readonly site: Site) {}

  linked(reference: string, base: URL): Sheet {
    const path = this.site.pathOf(reference, base);
    if (path === undefined) return UNREAD;
    if (!this.files.has(path)) {
      // Set first, so that a circle of imports ends.
      this.files.set(path, UNREAD);
      try {
        const { text } = readText(this.site.fileAt(path));
        this.files.set(path, this.parse(text, this.site.urlOf(path)));
      } catch {
        // A browser does without a sheet that is missing, too.
      }
    }
    return this.files.get(path) ?? UNREAD;
  }

  /** The text of a `<style>`, or of a `style` attribute, whose rules match anything. */
  embedded(css: string, base: URL): Sheet {
    const key = css.includes("@import") ? `${base} ${css}` : css;
    const sheet = this.inline.get(key) ?? this.parse(css, base);
    this.inline.set(key, sheet);
    return sheet;
  }

  private parse(css: string, base: URL): Sheet {
    let root: Container;
    try {
      // Or else it would open whatever file a source map comment names.
      root = parse(css, { map: { prev: false } });
    } catch {
      return UNREAD;
    }
    const own: Sheet = { rules: [], hasGaps: false };
    root.walkDecls(SIZE_PROPERTY, ({ prop, value, parent }) => {
      const { selector = "*", isConditional } = contextOf(parent);
      const rule: SizeRule = {
        axis: /height|block/i.test(prop) ? "height" : "width",
        // A ratio is undone by a height attribute, just as a limit on the width is.
        isLimit: /^(min|max|aspect)-/i.test(prop),
        isNatural: NATURAL.test(value),
        isConditional,
      };
      for (const matches of matchersOf(selector)) own.rules.push({ rule, matches });
    });
    const sheets = [own];
    root.walkAtRules(/^import$/i, ({ params }) => {
      const [, reference = "", media] =
        /^(?:url\()?\s*["']?([^"')]*)["']?\s*\)?(.*)$/is.exec(params) ?? [];
      sheets.push(under(media, this.linked(reference, base)));
    });
    return joinSheets(sheets);
  }
}
