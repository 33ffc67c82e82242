import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

/** These can also be set in a preset. */
export const PICTURE_OPTIONS = {
  size: {
    ...is.many(is.size, true),
    short: "s",
    default: 256,
    describe: "A box (256, 400x300), a width (400x) or a height (x300); a comma list for several",
  },
  fit: {
    ...is.choice(["inside", "cover", "contain", "outside"]),
    default: "inside",
    describe: "inside, cover (crop), contain (pad) or outside (short side)",
  },
  position: {
    ...is.position,
    default: "centre",
    describe: "What cover keeps: centre, a side, a corner, attention or entropy",
  },
  background: {
    ...is.colour,
    default: "white",
    describe: "Padding, and what transparency becomes in JPEG",
  },
  enlarge: { ...off, describe: "Allow upscaling" },
  format: {
    ...is.many(is.format, true),
    short: "f",
    default: "auto",
    describe: "auto, jpeg, png, webp, avif or gif; a comma list for several",
  },
  quality: {
    ...is.whole(1, 100),
    short: "q",
    describe: "1 to 100; unless set, 80, and 50 for AVIF",
  },
  lossless: { ...off, describe: "Lossless WebP and AVIF" },
  metadata: {
    ...is.choice(["none", "copyright", "details", "all"]),
    default: "none",
    describe: "none, copyright, details or all; only all keeps a location",
  },
  decode: {
    ...is.choice(["preview", "reduced", "full"]),
    default: "reduced",
    describe: "preview (an embedded one, if large enough), reduced, or full (every pixel)",
  },
  name: {
    ...is.text("a template such as {dir}/{name}_thumb.{ext}"),
    describe:
      "Output name template, from {dir} {name} {ext} {srcext} {size} {width} {height} {hash} {preset}",
  },
} satisfies Record<string, Option>;
