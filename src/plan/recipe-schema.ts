/**
 * The one declaration of a recipe. Only the queue loads this module, to check its messages: the
 * rest take its type, from recipe.ts.
 */
import * as v from "valibot";
import { DECODES, EFFORTS, FITS, FORMATS, METADATA_LEVELS } from "./formats.ts";

const whenOn = v.optional(v.literal(true));
const count = v.pipe(v.number(), v.integer(), v.minValue(1));
const share = v.pipe(v.number(), v.gtValue(0), v.maxValue(1));

export const RECIPE = v.object({
  width: v.optional(count),
  height: v.optional(count),
  fit: v.picklist(FITS),
  /** Width over height. */
  aspect: v.optional(v.pipe(v.number(), v.gtValue(0))),
  position: v.string(),
  /** Red, green and blue up to 255, and alpha up to 1. */
  background: v.tuple([v.number(), v.number(), v.number(), v.number()]),
  enlarge: v.boolean(),
  format: v.picklist(FORMATS),
  quality: v.number(),
  lossless: v.boolean(),
  effort: v.picklist(EFFORTS),
  /** If not, the encoder may choose another: for a graphic, or to stay under its source's bytes. */
  isQualityAsked: v.boolean(),
  watermark: v.optional(
    v.object({
      /**
       * The hash of its file, so a changed logo makes outputs stale and a moved one does not. It
       * becomes part of a file name.
       */
      logo: v.pipe(v.string(), v.regex(/^[0-9a-f]+$/)),
      /** As a recipe's `position`, or `tile`. */
      position: v.string(),
      /** A share of the output's width. */
      size: share,
      opacity: share,
    }),
  ),
  metadata: v.picklist(METADATA_LEVELS),
  decode: v.picklist(DECODES),
  // The rest are undefined when they are off, which keeps the keys of earlier releases' recipes.
  /** In place of a width and a height: the box as a multiple of the source's size. */
  scale: v.optional(v.pipe(v.number(), v.gtValue(0))),
  /** With a width alone: a wide picture gets a larger width, until it has about this many pixels. */
  area: v.optional(count),
  trim: whenOn,
  /** Pixels, or under 1 a share of the box's short side. */
  margin: v.optional(v.pipe(v.number(), v.gtValue(0))),
  sharpen: whenOn,
  /** For a source with colours beyond sRGB's. */
  gamut: v.optional(v.literal("p3")),
  /** A JPEG in 4:4:4. */
  fullChroma: whenOn,
  /** Bytes, with the metadata. */
  maxOutput: v.optional(count),
  /** The output is a copy of an SVG source. Of the other fields, only `maxOutput` applies. */
  copiesSvg: whenOn,
});

/** Everything that decides the bytes of one output. */
export type Recipe = v.InferOutput<typeof RECIPE>;
