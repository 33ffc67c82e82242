import * as v from "valibot";
import { FORMATS } from "../../plan/formats.ts";
import type { Recipe } from "../../plan/recipe.ts";

const side = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

/** A field that is missing here does not reach a worker. */
export const RECIPE: v.GenericSchema<unknown, Recipe> = v.object({
  width: side,
  height: side,
  fit: v.picklist(["inside", "cover", "contain", "outside"]),
  position: v.string(),
  background: v.tuple([v.number(), v.number(), v.number(), v.number()]),
  enlarge: v.boolean(),
  format: v.picklist(FORMATS),
  quality: v.number(),
  lossless: v.boolean(),
  metadata: v.picklist(["none", "copyright", "details", "all"]),
  decode: v.picklist(["preview", "reduced", "full"]),
});
