/**
 * The schema of a recipe. Only the queue loads this module at run time, to validate its messages.
 * All other code imports just the type, through recipe.ts.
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
  /** The shape to crop to, as width divided by height. */
  aspect: v.optional(v.pipe(v.number(), v.gtValue(0))),
  position: v.string(),
  /** Red, green and blue up to 255, and alpha up to 1. */
  background: v.tuple([v.number(), v.number(), v.number(), v.number()]),
  enlarge: v.boolean(),
  format: v.picklist(FORMATS),
  quality: v.number(),
  lossless: v.boolean(),
  effort: v.picklist(EFFORTS),
  /**
   * Whether the user set the quality. If not, the encoder may choose a different quality, either to
   * suit a graphic or to keep the output smaller in bytes than the source.
   */
  isQualityAsked: v.boolean(),
  watermark: v.optional(
    v.object({
      /**
       * The hash of the logo's content, so that a changed logo makes outputs stale and a moved one
       * does not. Only hex is allowed, since the hash becomes part of a file name.
       */
      logo: v.pipe(v.string(), v.regex(/^[0-9a-f]+$/)),
      /** A side, a corner, `centre` or `tile`. */
      position: v.string(),
      /** The watermark's width, as a share of the picture's width. */
      size: share,
      opacity: share,
    }),
  ),
  metadata: v.picklist(METADATA_LEVELS),
  decode: v.picklist(DECODES),
  // Each field below is left undefined when its option is off. A recipe that uses none of these
  // options then has the same hash as in earlier releases, so its outputs stay up to date.
  /**
   * The output's size as a multiple of the source's. It is set in place of `width` and `height`.
   */
  scale: v.optional(v.pipe(v.number(), v.gtValue(0))),
  /**
   * A target number of pixels, used only when `width` is set and `height` is not. A wide picture is
   * made wider than `width`, until it has about this many pixels.
   */
  area: v.optional(count),
  trim: whenOn,
  /** The margin in pixels. A value under 1 is instead a fraction of the output's shorter side. */
  margin: v.optional(v.pipe(v.number(), v.gtValue(0))),
  sharpen: whenOn,
  /** If set, the output is Display P3 when the source has colours beyond sRGB. */
  gamut: v.optional(v.literal("p3")),
  /** If set, a JPEG output stores its colour at full resolution (4:4:4). */
  fullChroma: whenOn,
  /** The largest size of the output in bytes, including its metadata. */
  maxOutput: v.optional(count),
  /**
   * If set, the SVG source is copied instead of rendered. All other fields except `maxOutput` are
   * then ignored.
   */
  copiesSvg: whenOn,
});

/** Everything that decides the bytes of one output. */
export type Recipe = v.InferOutput<typeof RECIPE>;
