/** What the steps that rewrite an SVG's source have in common. */

/** A `<style>` element. The group is its content. */
export const STYLE_SHEET = /<(?:\w+:)?style\b[^<>]*>([\s\S]*?)(?:<\/(?:\w+:)?style|$)/g;
const STYLE_SHEET_OR_TAG = new RegExp(`${STYLE_SHEET.source}|<[^<>]*>`, "g");

/** Passes each tag and style sheet through `change`. The text that is drawn stays as it is. */
export const replaceInMarkup = (svg: string, change: (markup: string) => string): string =>
  svg.replace(STYLE_SHEET_OR_TAG, change);

/** Returns an XML name without its namespace prefix. */
export const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/**
 * How sharp must open an SVG. Browsers count 96 pixels to an inch, which matters for sizes in pt or
 * mm. Since text.ts has expanded every entity, `unlimited` only lifts libxml2's limit of 10 MB on
 * one attribute, which an embedded photo can pass.
 */
export const SVG_OPTIONS = { density: 96, unlimited: true };
