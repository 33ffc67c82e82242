import { DECODES, EFFORTS, FITS, GAMUTS, METADATA_LEVELS } from "../plan/formats.ts";
import type { OutputOptions } from "../plan/targets.ts";
import { type Option, off } from "./option.ts";
import {
  aspect,
  bytesOrNone,
  colour,
  cropPosition,
  density,
  format,
  logoPosition,
  margin,
  quality,
  share,
  size,
  textOrNone,
} from "./picture-values.ts";
import * as is from "./values.ts";

/**
 * The option keys that are read when outputs are planned. `PICTURE_OPTIONS` must have exactly these
 * keys, because any other option in it would have no effect.
 */
type PlannedOption = Exclude<
  keyof OutputOptions,
  "logo" | "preset" | "onlyFor" | "include" | "exclude"
>;

/** The options that shape the outputs. Each can also be set in a preset. */
export const PICTURE_OPTIONS = {
  size: {
    ...is.many(size, true),
    short: "s",
    default: 256,
    describe:
      "The largest size: a box (256 or 400x300), a width (400x), a height (x300), 50% or original. List several with commas.",
  },
  density: {
    ...is.many(density, true),
    describe:
      "Make each size at these multiples, such as 1,2. The outputs are named a_thumb.jpg and a_thumb@2x.jpg.",
  },
  fit: {
    ...is.choice(FITS),
    default: "inside",
    describe:
      "How a picture meets the box: inside (shrink to fit), cover (crop to fill), contain (pad to fill) or outside (fit the short side).",
  },
  aspect: { ...aspect, describe: "Crop to this shape at each size, such as 16:9." },
  position: {
    ...cropPosition,
    default: "centre",
    describe:
      "The part that a crop keeps: centre, a side, a corner, or a point such as 30%,20%. With attention or entropy, thumbs looks for the subject.",
  },
  background: {
    ...colour,
    default: "white",
    describe: "The colour of padding, and of transparent areas in a JPEG.",
  },
  trim: { ...off, describe: "Cut away a plain or transparent border before resizing." },
  margin: {
    ...margin,
    describe:
      "Leave this much background on each side of the box: pixels (20), or a share of its short side (5%).",
  },
  sharpen: { ...off, describe: "Sharpen lightly after resizing." },
  enlarge: { ...off, describe: "Enlarge a picture that is smaller than the size." },
  format: {
    ...is.many(format, true),
    short: "f",
    default: "auto",
    describe:
      "Write jpeg, png, webp, avif or gif; list several with commas. With auto, a web format stays as it is.",
  },
  svg: {
    ...is.choice(["draw", "keep"]),
    default: "draw",
    describe:
      "What to do with an SVG: draw it like any other picture, or keep it, which makes a copy its only output.",
  },
  quality: {
    ...quality,
    short: "q",
    whenUnset: "80, and 50 for AVIF",
    describe: "From 1 to 100, or one for each format, as in webp=75,avif=50.",
  },
  maxOutput: {
    ...bytesOrNone,
    describe: "Keep each output within this many bytes, such as 200kB, by lowering its quality.",
  },
  gamut: {
    ...is.choice(GAMUTS),
    default: "srgb",
    describe: "The outputs' colour space: srgb, or p3 to keep wide-gamut sources in Display P3.",
  },
  lossless: { ...off, describe: "Keep exact pixels in PNG, WebP and AVIF." },
  effort: {
    ...is.choice(EFFORTS),
    default: "normal",
    describe: "How hard the encoder works for a small file: fast, normal or best.",
  },
  watermark: {
    ...textOrNone,
    expected: "a file",
    isPath: true,
    describe: "Put this logo (a PNG, WebP or SVG) on every output.",
  },
  watermarkText: { ...textOrNone, describe: "Put this text on every output, in place of a logo." },
  watermarkPosition: {
    ...logoPosition,
    default: "bottom-right",
    describe: "Where the watermark goes: centre, a side, a corner, or tile to repeat it all over.",
  },
  watermarkSize: {
    ...share,
    default: 0.2,
    describe: "The watermark's width, as a share of the picture's width.",
  },
  watermarkOpacity: {
    ...share,
    default: 0.7,
    describe: "The watermark's opacity, from just above 0 to 1.",
  },
  metadata: {
    ...is.choice(METADATA_LEVELS),
    default: "none",
    describe: "The metadata to keep: none, copyright, details or all. Only all keeps the location.",
  },
  decode: {
    ...is.choice(DECODES),
    default: "reduced",
    describe:
      "How much of a photo to decode: preview (an embedded preview, if it is large enough), reduced (as much as the size needs) or full.",
  },
  name: {
    ...is.text("a template such as {dir}/{name}_thumb.{ext}"),
    whenUnset: "{dir}/{name}_thumb.{ext}",
    describe:
      "The template for output names. Its tokens are {dir} {name} {ext} {srcext} {size} {width} {height} {hash} {preset} {date} and {column:…}.",
  },
} satisfies Record<PlannedOption, Option>;
