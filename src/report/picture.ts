/** Turns a manifest entry, or a library result, into markup. This module also runs in a browser. */
import type { Placeholder } from "../image/job.ts";
import type { OutputFormat } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { type Attributes, attributesHtml } from "./markup.ts";
import { mimeTypeOf } from "./mime-type.ts";
import type { FileResult, Output } from "./results.ts";
import { isOneSize, layoutSize, srcsetOf } from "./srcset.ts";
import { urlsUnder } from "./urls.ts";

/** One file that was made from a source. */
export interface ManifestOutput extends Output {
  /** The file's URL, which is the `baseUrl` option followed by the percent-encoded `path`. */
  url: string;
}

/** The value of a `srcset` attribute for each format that a picture was made in. */
export type Srcsets = Partial<Record<OutputFormat, string>>;

/**
 * One source in a manifest. `width` and `height` are the source's size after its EXIF orientation
 * is applied.
 */
export interface ManifestImage extends Dimensions {
  /** Every file that was made from the source, including those that no `srcset` offers. */
  outputs: ManifestOutput[];
  /** A `srcset` for each format. If several presets apply, these are the first preset's. */
  srcset: Srcsets;
  /** The `srcset`s of each preset that applies, by its name. It is absent without presets. */
  presets?: Record<string, { srcset: Srcsets }>;
  /** What to show while the picture loads. It is present with the `placeholder` option. */
  placeholder?: Placeholder;
}

/** The content of `manifest.json`. */
export interface Manifest {
  /** The version of this file format. */
  version: 1;
  /**
   * The word `thumbs`, followed by a hash of this file. A later run uses the hash to tell whether
   * the file was edited.
   */
  generator: string;
  /**
   * The entry for each source, keyed by the source's path relative to the input folder. The keys
   * are sorted.
   */
  images: Record<string, ManifestImage>;
}

/** A browser takes the first format that it supports, so the most compact ones come first. */
const PREFERENCE: OutputFormat[] = ["avif", "webp", "jpeg", "png", "gif", "svg"];

/** Builds a `srcset` for each format among the outputs of one source and one preset. */
export function srcsetsOf(outputs: ManifestOutput[]): Srcsets {
  const unit = isOneSize(outputs) ? "x" : "w";
  const srcsets: Srcsets = {};
  for (const format of PREFERENCE) {
    const files = outputs.filter((output) => output.format === format);
    // An SVG suits every screen, so its URL gets no `w` or `x` descriptor. A descriptor would only
    // change the size that it is shown at.
    if (files.length > 0) srcsets[format] = format === "svg" ? files[0].url : srcsetOf(files, unit);
  }
  return srcsets;
}

/** A `sizes` value that means the width of the viewport, but no more than `width` pixels. */
export const defaultSizes = (width: number): string => `(max-width: ${width}px) 100vw, ${width}px`;

/**
 * Splits the outputs between the tags of a `<picture>`. The `<img>` gets `largest` and `srcset`, in
 * the format that most browsers support. Each other format gets a `<source>`.
 */
export function pictureParts(outputs: ManifestOutput[]): {
  largest: ManifestOutput;
  srcset: string;
  sourcesHtml(sizes?: string): string;
} {
  const srcsets = Object.entries(srcsetsOf(outputs)) as [OutputFormat, string][];
  const [[fallback, srcset]] = srcsets.splice(-1);
  const [largest] = outputs
    .filter(({ format }) => format === fallback)
    .sort((a, b) => b.width - a.width);
  const sourcesHtml = (sizes?: string): string =>
    srcsets
      .map(([format, set]) => attributesHtml({ type: mimeTypeOf(format), srcset: set, sizes }))
      .map((attributes) => `<source${attributes}>`)
      .join("");
  return { largest, srcset, sourcesHtml };
}

/**
 * Returns the width and height at which to show a picture. A side that is missing from `given` is
 * computed from the aspect ratio of `shape`. If both are missing, the size of `shape` is used.
 */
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

/** The options of `pictureHtml`. Any other key, such as `id`, becomes an attribute of the `<img>`. */
export interface PictureOptions extends Attributes {
  /** The text that stands in for the picture. Use `""` for one that is only decoration. */
  alt: string;
  /**
   * How wide the picture is shown, such as `50vw`.
   * @default the viewport's width, up to `width`
   */
  sizes?: string;
  /**
   * The width in CSS pixels.
   * @default that of the largest size, or what follows from `height`
   */
  width?: number;
  /**
   * The height in CSS pixels.
   * @default what follows from `width` and the picture's shape
   */
  height?: number;
  /**
   * Use `eager` on the first screen.
   * @default `lazy`, or `eager` if `fetchpriority` is `high`
   */
  loading?: "lazy" | "eager";
  /**
   * The preset whose outputs are offered.
   * @default the first that applies to the picture
   */
  preset?: string;
  /**
   * For a library result: the URL of the output folder. A manifest entry already has its URLs.
   * @default ""
   */
  baseUrl?: string;
}

/**
 * Returns an escaped `<picture>` element that offers every format of the image. It has a `width`
 * and a `height`, so that the page does not shift when it loads. Throws if the image has no outputs.
 *
 * @example pictureHtml(manifest.images["trip/a.jpg"], { alt: "The harbour", sizes: "50vw" })
 * @example pictureHtml(results[0], { alt: "The harbour", baseUrl: "/img/", id: "hero" })
 */
export function pictureHtml(image: ManifestImage | FileResult, options: PictureOptions): string {
  if (!image)
    throw new Error("pictureHtml was given no image; check its path against the manifest's keys");
  if (!image.outputs) {
    throw new Error(`${image.source} has no outputs: ${image.error?.message ?? image.status}`);
  }
  if (!options)
    throw new Error(
      'pictureHtml needs options with the alternative text, such as { alt: "A harbour" }',
    );
  const { preset = image.outputs[0].preset, baseUrl, width, height, ...attributes } = options;
  const urlOf = urlsUnder(baseUrl);
  const outputs = image.outputs
    .filter((output) => output.preset === preset)
    .map((output) => ({ url: urlOf(output.path), ...output }));
  if (outputs.length === 0) throw new Error(`this image has no output for the preset "${preset}"`);

  const { format } = pictureParts(outputs).largest;
  const own = layoutSize(outputs.filter((output) => output.format === format));
  const size = shownSize(own, { width, height });
  // The descriptors `1x` and `2x` are correct only if the picture is shown at the size that the
  // files were made for. At any other size, use width descriptors such as `800w`.
  const byDensity = isOneSize(outputs) && !options.sizes && Math.abs(size.width - own.width) <= 1;
  const { largest, srcset, sourcesHtml } = pictureParts(
    byDensity ? outputs : outputs.map((output) => ({ ...output, density: undefined })),
  );
  const {
    sizes = byDensity ? undefined : defaultSizes(size.width),
    loading = options.fetchpriority === "high" ? "eager" : "lazy",
    decoding = "async",
    ...others
  } = attributes;
  const choices = format === "svg" ? {} : { srcset, sizes };
  const img = { src: largest.url, ...choices, ...size, ...others, loading, decoding };
  return `<picture>${sourcesHtml(sizes)}<img${attributesHtml(img)}></picture>`;
}
