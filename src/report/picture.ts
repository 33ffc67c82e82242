/** From a manifest entry to markup. This module also runs in a browser. */
import escapeHtml from "escape-html";
import type { Placeholder } from "../image/job.ts";
import type { Format } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Output } from "./results.ts";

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
    const candidates = outputs
      .filter((output) => output.format === format)
      .filter(({ width }, index, all) => all.findIndex((other) => other.width === width) === index)
      .sort((a, b) => a.width - b.width);
    if (candidates.length > 0)
      srcsets[format] = candidates.map(({ url, width }) => `${url} ${width}w`).join(", ");
  }
  return srcsets;
}

export interface PictureOptions {
  alt: string;
  /** How wide the picture is shown. By default the viewport's width, up to the largest output's. */
  sizes?: string;
  /** `lazy` by default. Use `eager` for the first screen. */
  loading?: "lazy" | "eager";
  class?: string;
  preset?: string;
}

function tag(name: string, attributes: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return `<${name}${pairs.map(([key, value]) => ` ${key}="${escapeHtml(String(value))}"`).join("")}>`;
}

/**
 * A `<picture>` with a source for each format, and the size that keeps the page from shifting.
 *
 * @example pictureHtml(manifest.images["trip/a.jpg"], { alt: "The harbour", sizes: "50vw" })
 */
export function pictureHtml(image: ManifestImage, options: PictureOptions): string {
  const { alt, loading = "lazy", preset = image.outputs[0].preset } = options;
  const outputs = image.outputs.filter((output) => output.preset === preset);
  const srcsets = Object.entries(srcsetsOf(outputs));
  const [fallback, srcset] = srcsets.pop() ?? [];
  const [largest] = outputs
    .filter(({ format }) => format === fallback)
    .sort((a, b) => b.width - a.width);
  if (!largest) throw new Error(`this image has no output for the preset "${preset}"`);
  const { url: src, width, height } = largest;
  const sizes = options.sizes ?? `(max-width: ${width}px) 100vw, ${width}px`;
  const sources = srcsets.map(([format, set]) =>
    tag("source", { type: `image/${format}`, srcset: set, sizes }),
  );
  const img = tag("img", {
    src,
    srcset,
    sizes,
    width,
    height,
    alt,
    class: options.class,
    loading,
    decoding: "async",
  });
  return `<picture>${sources.join("")}${img}</picture>`;
}
