/**
 * Builds the gallery page: one HTML file with its data, script and styles, which needs no network.
 */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { posix } from "node:path";
import { pathToFileURL } from "node:url";
import escapeHtml from "escape-html";
import { BLANK_SEAL, commonFolder } from "../../basics/paths.ts";
import { bySource, type FileResult } from "../results.ts";
import type { GalleryData, GalleryPicture, Trouble } from "./data.ts";
import { type GalleryResult, picturesOf } from "./pictures.ts";

/**
 * The most pictures that the `<noscript>` fallback shows as plain links. The fallback appears where
 * scripts do not run, as in a mail preview.
 */
const MAX_WITHOUT_SCRIPT = 500;

const PHOTOSWIPE = pathToFileURL(createRequire(import.meta.url).resolve("photoswipe"));

const read = (path: string, base: string | URL = import.meta.url): string =>
  readFileSync(new URL(path, base), "utf8");

/** JSON that is safe inside a script element, where a name could otherwise hold `</script>`. */
const toJson = (value: unknown): string => JSON.stringify(value).replaceAll("<", "\\u003c");

/**
 * Converts every line ending to \n. The page holds a hash of its own text to detect edits, and that
 * hash is checked with \n line endings.
 */
const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

const troublesOf = (results: FileResult[]): Trouble[] =>
  results
    .filter((result) => result.error !== undefined)
    // Do not list the photos that a rating or date filter left out. Visitors are not meant to see
    // even their names.
    .filter(({ error }) => error.code !== "NOT_SELECTED")
    .sort(bySource)
    .map(({ source, status, error }) => ({ source, status, message: error.message }));

/**
 * Shortens the names of sources that start with `../`, by replacing the folders that they all share
 * with "…". A source gets a name such as `../../home/jane/a.jpg` when an input list names a file
 * outside the list's own folder.
 */
function withoutOuterFolders(results: GalleryResult[]): GalleryResult[] {
  const isOutside = ({ source }: GalleryResult): boolean => source.startsWith("../");
  const folders = results.filter(isOutside).map(({ source }) => posix.dirname(source));
  if (folders.length === 0) return results;
  const rooted = (path: string): string => posix.join("/", path);
  const shared = commonFolder(folders.map(rooted), posix);
  return results.map((one) =>
    isOutside(one) ? { ...one, source: `…/${posix.relative(shared, rooted(one.source))}` } : one,
  );
}

function plainLink({ source, renditions, original }: GalleryPicture): string {
  const [[small, width, height]] = renditions;
  const [large] = renditions[renditions.length - 1];
  const name = escapeHtml(source);
  return `<a href="${original ?? large}"><img src="${small}" width="${width}" height="${height}" alt="${name}" title="${name}"></a>`;
}

function withoutScript(pictures: GalleryPicture[]): string {
  const rest =
    pictures.length > MAX_WITHOUT_SCRIPT ? "<p>The other pictures need JavaScript.</p>" : "";
  return pictures.slice(0, MAX_WITHOUT_SCRIPT).map(plainLink).join("\n") + rest;
}

/**
 * Yields the page's text in parts, so that a page of 100,000 pictures is never one large string.
 */
export function* galleryParts(
  allResults: GalleryResult[],
  { title, sort = "name" }: { title?: string; sort?: "name" | "date" } = {},
): Generator<string> {
  const results = withoutOuterFolders(allResults);
  const pictures = picturesOf(results, sort);
  const rest: Omit<GalleryData, "pictures"> = {
    groups: sort === "date" ? "day" : "folder",
    // A gallery with a title is meant for a client, who should not see the failures.
    troubles: title === undefined ? troublesOf(results) : [],
  };
  const heading = escapeHtml(title ?? "Thumbnails");
  yield withPlainLineEnds(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="${BLANK_SEAL}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${heading}</title>
<link rel="icon" href="data:,">
<style>${read("photoswipe.css", PHOTOSWIPE)}\n${read("style.css")}</style>
<header><h1>${heading}</h1><output></output>
<input type="search" placeholder="Filter" aria-label="Filter by name, caption or date" aria-keyshortcuts="/"></header>
<main><p id="notice" role="status"></p><aside></aside><p id="nothing" hidden></p><div id="grid"></div>
<noscript>${withoutScript(pictures)}</noscript></main>
<script type="application/json" id="data">{"pictures":[`);
  for (const [index, picture] of pictures.entries()) yield (index > 0 ? "," : "") + toJson(picture);
  yield withPlainLineEnds(`],${toJson(rest).slice(1)}</script>
<script>/* PhotoSwipe\n\n${read("../LICENSE", PHOTOSWIPE)}\n*/
${read("umd/photoswipe.umd.min.js", PHOTOSWIPE)}</script>
<script>${read("client.js")}</script>
</html>
`);
}
