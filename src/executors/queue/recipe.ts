import * as v from "valibot";
import { EFFORTS, FORMATS } from "../../plan/formats.ts";
import type { Recipe } from "../../plan/recipe.ts";

const side = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));
const share = v.pipe(v.number(), v.gtValue(0), v.maxValue(1));

/** A field that is missing here does not reach a worker. */
export const RECIPE: v.GenericSchema<unknown, Recipe> = v.object({
  width: side,
  height: side,
  fit: v.picklist(["inside", "cover", "contain", "outside"]),
  aspect: v.optional(v.pipe(v.number(), v.gtValue(0))),
  position: v.string(),
  background: v.tuple([v.number(), v.number(), v.number(), v.number()]),
  enlarge: v.boolean(),
  format: v.picklist(FORMATS),
  quality: v.number(),
  lossless: v.boolean(),
  effort: v.picklist(EFFORTS),
  isQualityAsked: v.boolean(),
  watermark: v.optional(
    v.object({
      // It becomes part of a file name.
      logo: v.pipe(v.string(), v.regex(/^[0-9a-f]+$/)),
      position: v.string(),
      size: share,
      opacity: share,
    }),
  ),
  metadata: v.picklist(["none", "copyright", "details", "all"]),
  decode: v.picklist(["preview", "reduced", "full"]),
});
