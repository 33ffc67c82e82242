/** Reads the options in a query such as `a.jpg?size=96&thumbs`. */
import type { Config } from "../index.ts";
import { unknownOption } from "../options/guesses.ts";
import { PICTURE_OPTIONS } from "../options/picture.ts";
import { toSettings } from "../options/settings.ts";

/** Matches a URL that has `thumbs` in its query. The two groups are the path and the query. */
export const MARKED = /^([^?]*)\?((?:[^?#]*&)?thumbs(?:[=&][^?#]*)?)$/;

/** The keys of a query that are not options: our marker, and those that Vite uses itself. */
const NOT_OPTIONS = ["thumbs", "url", "import", "inline", "no-inline", "t", "v"];
/**
 * The options that a query may set. None of these options may name a file, a folder or a server,
 * because anyone who can reach the dev server can send a query.
 */
const IN_QUERY = [...Object.keys(PICTURE_OPTIONS).filter((key) => key !== "name"), "placeholder"];

/** Merges the plugin's options, the preset that the query names, and the query's own options. */
export function optionsFor(query: string, { presets = {}, ...base }: Config): Config {
  const pairs = [...new URLSearchParams(query)].filter(([key]) => !NOT_OPTIONS.includes(key));
  const { preset, ...own } = Object.fromEntries(
    pairs.map(([key, value]) => [key, value !== "false" && (value || true)]),
  );
  const unknown = Object.keys(own).find((key) => !IN_QUERY.includes(key));
  if (unknown) throw unknownOption(unknown, [...IN_QUERY, "preset"]);
  if (preset !== undefined && !Object.hasOwn(presets, `${preset}`))
    throw new Error(`no preset is called ${preset}`);
  if (own.watermark)
    throw new Error("watermark: a query can only set it to false; name the logo in a preset");
  const inherited: Config = { ...base, ...presets[`${preset}`] };
  // An inherited watermark, whether a logo or a text, is cleared if the query has `watermark=false`
  // or gives its own `watermarkText`.
  if (own.watermark === false || own.watermarkText) {
    inherited.watermark = undefined;
    inherited.watermarkText = undefined;
  }
  // If there is no watermark, its inherited position, size and opacity are dropped, since thumbs
  // would refuse those options without one.
  const isMarked = inherited.watermark || (own.watermarkText ?? inherited.watermarkText);
  const kept = Object.entries(inherited).filter(
    ([key]) => isMarked || !key.startsWith("watermark"),
  );
  return {
    ...Object.fromEntries(kept),
    ...own,
    // An import names one specific file, so a preset's globs are cleared, or they might filter that
    // file out.
    include: [],
    exclude: [],
  };
}

/**
 * Narrows the options for a reference that needs a single URL. It keeps the last format, the
 * highest density and the largest size. It also keeps sizes such as `original` and `50%`, which may
 * turn out to be the largest, since their width is known only after rendering.
 */
export function forOneOutput(options: Config): Config {
  const { size, format, density } = toSettings(options);
  const extents = size.map(({ width, height }) => width ?? height ?? 0);
  const largest = extents.indexOf(Math.max(...extents));
  const kept = size.filter((_, index) => index === largest || extents[index] === 0);
  return {
    ...options,
    size: kept.map(({ label }) => label).join(),
    format: format.at(-1),
    density: density && Math.max(...density),
  };
}
