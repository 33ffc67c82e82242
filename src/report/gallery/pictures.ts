/** Turns a run's results into the sorted list of pictures that the gallery shows. */
import { splitName } from "../../basics/paths.ts";
import type { FileResult, ImageRecord, Output } from "../results.ts";
import { encodePath } from "../urls.ts";
import type { GalleryFile, GalleryPicture } from "./data.ts";
import { localTimes } from "./local-time.ts";

interface HashedOutput extends Output {
  /** The hash of the output file's bytes. */
  hash?: string;
}

interface GalleryRecord extends ImageRecord {
  source: string;
  outputs: HashedOutput[];
  /** The relative path from the output folder to the source. */
  original?: string;
}

export type GalleryResult = FileResult | (FileResult & GalleryRecord);

/** An SVG is sharp at any size, so a small one is shown as if its long side had this many pixels. */
const SVG_SIDE = 800;

/**
 * Sorts `IMG_2` before `IMG_10`. The locale is fixed, so that every machine gives the same page.
 */
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Chooses the outputs that the gallery offers for one picture, narrowest first. If several outputs
 * have the same width, only the one with the fewest bytes is kept. An output is left out if its
 * aspect ratio differs from the largest output's.
 */
function renditionsOf(outputs: HashedOutput[]): HashedOutput[] {
  const area = ({ width, height }: Output): number => width * height;
  const sorted = outputs.toSorted((a, b) => area(a) - area(b) || a.bytes - b.bytes);
  const largest = sorted[sorted.length - 1];
  // Compare aspect ratios, allowing for either side to have been rounded by a pixel.
  const hasItsShape = ({ width, height }: Output): boolean =>
    Math.abs(width * largest.height - height * largest.width) <= largest.width + largest.height;
  return sorted.filter(hasItsShape).filter(({ width }, at, all) => width !== all[at - 1]?.width);
}

/**
 * Returns an output's URL. It ends in the file's hash, so that a browser does not show an older
 * picture from its cache.
 */
const urlOf = ({ path, hash }: HashedOutput): string =>
  encodePath(path) + (hash ? `?v=${hash.slice(0, 8)}` : "");

function renditionOf(output: HashedOutput): GalleryFile {
  const { format, width, height } = output;
  const scale = format === "svg" ? Math.max(1, SVG_SIDE / Math.max(width, height)) : 1;
  return [urlOf(output), Math.round(width * scale), Math.round(height * scale)];
}

function pictureOf(
  result: GalleryRecord,
  localTime: ReturnType<typeof localTimes>,
): GalleryPicture {
  const outputs = renditionsOf(result.outputs);
  return {
    source: result.source,
    renditions: outputs.map(renditionOf),
    size: [result.width, result.height],
    ...localTime(result.taken),
    caption: result.caption,
    colour: result.colour ?? result.placeholder?.colour,
    isVideo: result.isVideo,
    pages: result.pages,
    mayBeTransparent: outputs.some(({ format }) => format !== "jpeg") || undefined,
    original: result.original && encodePath(result.original),
  };
}

/**
 * Compares folders one path segment at a time, so that a folder's subfolders come right after it.
 */
function byFolder(a: string, b: string): number {
  const [left, right] = [a.split("/"), b.split("/")];
  const at = left.findIndex((part, index) => part !== right[index]);
  return at < 0 ? -1 : naturally(left[at], right[at] ?? "") || (a < b ? -1 : 1);
}

function byName(pictures: GalleryPicture[]): GalleryPicture[] {
  const folders = new Map<string, { name: string; picture: GalleryPicture }[]>();
  for (const picture of pictures) {
    const { dir, name } = splitName(picture.source);
    const files = folders.get(dir) ?? [];
    files.push({ name, picture });
    folders.set(dir, files);
  }
  return [...folders]
    .sort(([a], [b]) => byFolder(a, b))
    .flatMap(([, files]) =>
      files
        .sort((a, b) => naturally(a.name, b.name) || (a.picture.source < b.picture.source ? -1 : 1))
        .map(({ picture }) => picture),
    );
}

/** Pictures with no date come last. Pictures of the same second keep their order by name. */
const byDate = ({ taken: a = "~" }: GalleryPicture, { taken: b = "~" }: GalleryPicture): number =>
  Number(a > b) - Number(a < b);

export function picturesOf(results: GalleryResult[], sort: "name" | "date"): GalleryPicture[] {
  const made = results.filter((result) => result.outputs !== undefined);
  const localTime = localTimes(made.flatMap(({ taken }) => taken ?? []));
  const pictures = byName(made.map((result) => pictureOf(result, localTime)));
  return sort === "date" ? pictures.sort(byDate) : pictures;
}
