/**
 * The one declaration of a recipe. Only the queue loads this module, to check its messages: the
 * rest take its type, from recipe.ts.
 */
import * as v from "valibot";
import { DECODES, EFFORTS, FITS, FORMATS, METADATA_LEVELS } from "./formats.ts";

const side = v.pipe(v.number(), v.integer(), v.minValue(1));
const share = v.pipe(v.number(), v.gtValue(0), v.maxValue(1));

export const RECIPE = v.object({
  width: v.optional(side),
  height: v.optional(side),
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
});

/** Everything that decides the bytes of one output. */
export type Recipe = v.InferOutput<typeof RECIPE>;
