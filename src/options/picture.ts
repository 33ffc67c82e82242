import { DECODES, EFFORTS, FITS, GAMUTS, METADATA_LEVELS } from "../plan/formats.ts";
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

/** These can also be set in a preset. */
export const PICTURE_OPTIONS = {
  size: {
    ...is.many(size, true),
    short: "s",
    default: 256,
    describe:
      "A box (256, 400x300), a width (400x), a height (x300), original or 50%; a comma list for several",
  },
  density: {
    ...is.many(density, true),
    describe: "Make each size at these multiples, such as 1,2; the larger is named a_thumb@2x.jpg",
  },
  fit: {
    ...is.choice(FITS),
    default: "inside",
    describe: "inside, cover (crop), contain (pad) or outside (short side)",
  },
  aspect: { ...aspect, describe: "Crop to this shape at each size, such as 16:9" },
  position: {
    ...cropPosition,
    default: "centre",
    describe:
      "What a crop keeps: centre, a side, a corner, a point such as 30%,20%, attention or entropy",
  },
  background: {
    ...colour,
    default: "white",
    describe: "Padding, and what transparency becomes in JPEG",
  },
  trim: { ...off, describe: "Cut away a plain or transparent border before fitting" },
  margin: {
    ...margin,
    describe: "Keep this clear on each side of the box: a share of its short side (5%), or pixels",
  },
  sharpen: { ...off, describe: "Sharpen lightly after the resize" },
  enlarge: { ...off, describe: "Allow upscaling" },
  format: {
    ...is.many(format, true),
    short: "f",
    default: "auto",
    describe: "auto, jpeg, png, webp, avif or gif; a comma list for several",
  },
  svg: {
    ...is.choice(["draw", "keep"]),
    default: "draw",
    describe: "draw an SVG like any other picture, or keep it: its only output is then a copy",
  },
  quality: {
    ...quality,
    short: "q",
    describe: "1 to 100, or by format as in webp=75,avif=50; unless set, 80, and 50 for AVIF",
  },
  maxOutput: {
    ...bytesOrNone,
    describe: "No output is larger than this, such as 200kB: its quality is lowered to fit",
  },
  gamut: {
    ...is.choice(GAMUTS),
    default: "srgb",
    describe: "srgb, or p3 to keep wide-gamut sources in Display P3",
  },
  lossless: { ...off, describe: "Exact pixels in PNG, WebP and AVIF" },
  effort: {
    ...is.choice(EFFORTS),
    default: "normal",
    describe: "fast, normal or best: encoding time against bytes",
  },
  watermark: {
    ...textOrNone,
    expected: "a file",
    isPath: true,
    describe: "A PNG, WebP or SVG logo to put on every output",
  },
  watermarkText: { ...textOrNone, describe: "Text to put on every output, in place of a logo" },
  watermarkPosition: {
    ...logoPosition,
    default: "bottom-right",
    describe: "centre, a side, a corner, or tile",
  },
  watermarkSize: {
    ...share,
    default: 0.2,
    describe: "The logo's width, as a share of the output's",
  },
  watermarkOpacity: { ...share, default: 0.7, describe: "Above 0, and up to 1" },
  metadata: {
    ...is.choice(METADATA_LEVELS),
    default: "none",
    describe: "none, copyright, details or all; only all keeps a location",
  },
  decode: {
    ...is.choice(DECODES),
    default: "reduced",
    describe: "preview (an embedded one, if large enough), reduced, or full (every pixel)",
  },
  name: {
    ...is.text("a template such as {dir}/{name}_thumb.{ext}"),
    describe:
      "Output name template, from {dir} {name} {ext} {srcext} {size} {width} {height} {hash} {preset} {date} {column:…}",
  },
} satisfies Record<string, Option>;
