/** Finds the tags and style sheets in an SVG's source. */

/** A `<style>` element. The group is its content. */
export const STYLE_SHEET = /<(?:\w+:)?style\b[^<>]*>([\s\S]*?)(?:<\/(?:\w+:)?style|$)/g;
const STYLE_SHEET_OR_TAG = new RegExp(`${STYLE_SHEET.source}|<[^<>]*>`, "g");

/** Passes each tag and style sheet through `change`. The text that is drawn stays as it is. */
export const replaceInMarkup = (svg: string, change: (markup: string) => string): string =>
  svg.replace(STYLE_SHEET_OR_TAG, change);

/** Returns an XML name without its namespace prefix. */
export const localName = (name: string): string => name.slice(name.indexOf(":") + 1);
