/** From `a.jpg?size=96&thumbs` to a file and its options. */
import type { Config } from "../index.ts";
import { PICTURE_OPTIONS } from "../options/picture.ts";
import { toSettings, unknownOption } from "../options/settings.ts";

/** Gives the path and the query. */
export const MARKED = /^([^?]*)\?((?:[^?#]*&)?thumbs(?:[=&][^?#]*)?)$/;

/** What Vite itself puts in a query. */
const NOT_OPTIONS = ["thumbs", "url", "import", "inline", "no-inline", "t", "v"];
/** Anyone who can reach the dev server can write a query, so it names no file, folder or server. */
const IN_QUERY = [...Object.keys(PICTURE_OPTIONS).filter((key) => key !== "name"), "placeholder"];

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
  // `watermark=false` removes an inherited logo or text, and a query's own text replaces either.
  if (own.watermark === false || own.watermarkText) {
    inherited.watermark = undefined;
    inherited.watermarkText = undefined;
  }
  // The watermark's position, size and opacity would be refused where there is no watermark.
  const isMarked = inherited.watermark || (own.watermarkText ?? inherited.watermarkText);
  const kept = Object.entries(inherited).filter(
    ([key]) => isMarked || !key.startsWith("watermark"),
  );
  return {
    ...Object.fromEntries(kept),
    ...own,
    // An import names its file, so no glob may leave it out.
    include: [],
    exclude: [],
  };
}

/**
 * Where one URL is wanted: the last format, as a `<picture>` falls back to, and only the sizes that
 * may be the largest. How large `original` or `50%` is shows only once it is rendered.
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
