/** From a manifest entry or a result to markup. This module also runs in a browser. */
import type { Placeholder } from "../image/job.ts";
import type { Format } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { type Attributes, attributesHtml } from "./markup.ts";
import type { FileResult, Output } from "./results.ts";
import { worthOffering } from "./srcset.ts";
import { urlsUnder } from "./urls.ts";

export interface ManifestOutput extends Output {
  /** Encoded, and under the base URL. */
  url: string;
}

export type Srcsets = Partial<Record<Format, string>>;

/** One source. `width` and `height` are its own, upright. */
export interface ManifestImage extends Dimensions {
  outputs: ManifestOutput[];
  /** Of the first preset, where several apply. */
  srcset: Srcsets;
  presets?: Record<string, { srcset: Srcsets }>;
  placeholder?: Placeholder;
}

export interface Manifest {
  version: 1;
  generator: string;
  /** By source, sorted. */
  images: Record<string, ManifestImage>;
}

/** A browser takes the first that it knows, so the smallest formats come first. */
const PREFERENCE: Format[] = ["avif", "webp", "jpeg", "png", "gif"];

/** A candidate for each distinct width: sizes beyond the source's own all come out alike. */
export function srcsetsOf(outputs: ManifestOutput[]): Srcsets {
  const srcsets: Srcsets = {};
  for (const format of PREFERENCE) {
    const candidates = worthOffering(outputs)
      .filter((output) => output.format === format)
      .filter(({ width }, index, all) => all.findIndex((other) => other.width === width) === index)
      .sort((a, b) => a.width - b.width);
    if (candidates.length > 0)
      srcsets[format] = candidates.map(({ url, width }) => `${url} ${width}w`).join(", ");
  }
  return srcsets;
}

/** The viewport's width, up to the picture's own. */
export const defaultSizes = (width: number): string => `(max-width: ${width}px) 100vw, ${width}px`;

/** The `<img>` gets the format that most browsers know, and each other format gets a `<source>`. */
export function pictureParts(outputs: ManifestOutput[]): {
  largest: ManifestOutput;
  srcset: string;
  sourcesHtml(sizes: string): string;
} {
  const srcsets = Object.entries(srcsetsOf(outputs));
  const [[fallback, srcset]] = srcsets.splice(-1);
  const [largest] = outputs
    .filter(({ format }) => format === fallback)
    .sort((a, b) => b.width - a.width);
  const sourcesHtml = (sizes: string): string =>
    srcsets
      .map(([type, set]) => attributesHtml({ type: `image/${type}`, srcset: set, sizes }))
      .map((attributes) => `<source${attributes}>`)
      .join("");
  return { largest, srcset, sourcesHtml };
}

/** Given one side, the other follows from the picture's shape. */
export function shownSize(shape: Dimensions, given: Partial<Dimensions>): Dimensions {
  const scale = given.width
    ? given.width / shape.width
    : (given.height ?? shape.height) / shape.height;
  const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
  return {
    width: given.width ?? scaled(shape.width),
    height: given.height ?? scaled(shape.height),
  };
}

/** Whatever is not named here, such as `id` or `style`, becomes an attribute of the `<img>`. */
export interface PictureOptions extends Attributes, Partial<Dimensions> {
  alt: string;
  /** How wide the picture is shown. By default the viewport's width, up to `width`. */
  sizes?: string;
  /** `lazy` by default, unless `fetchpriority` is `high`. Use `eager` for the first screen. */
  loading?: "lazy" | "eager";
  preset?: string;
  /** Where the output folder is served. A manifest entry has its URLs already. */
  baseUrl?: string;
}

/**
 * A `<picture>` with a source for each format, and the size that keeps the page from shifting.
 *
 * @example pictureHtml(manifest.images["trip/a.jpg"], { alt: "The harbour", sizes: "50vw" })
 * @example pictureHtml(results[0], { alt: "The harbour", baseUrl: "/img/", id: "hero" })
 */
export function pictureHtml(image: ManifestImage | FileResult, options: PictureOptions): string {
  if (!image.outputs) {
    throw new Error(`${image.source} has no outputs: ${image.error?.message ?? image.status}`);
  }
  const { preset = image.outputs[0].preset, baseUrl, width, height, ...attributes } = options;
  const urlOf = urlsUnder(baseUrl);
  const outputs = image.outputs
    .filter((output) => output.preset === preset)
    .map((output) => ({ url: urlOf(output.path), ...output }));
  if (outputs.length === 0) throw new Error(`this image has no output for the preset "${preset}"`);
  const { largest, srcset, sourcesHtml } = pictureParts(outputs);
  const size = shownSize(largest, { width, height });
  const {
    sizes = defaultSizes(size.width),
    loading = options.fetchpriority === "high" ? "eager" : "lazy",
    decoding = "async",
    ...others
  } = attributes;
  const img = { src: largest.url, srcset, sizes, ...size, ...others, loading, decoding };
  return `<picture>${sourcesHtml(sizes)}<img${attributesHtml(img)}></picture>`;
}
