import { createRequire } from "node:module";
import type Library from "sharp";
import { type Failure, reasonOf } from "../basics/errors.ts";

export let sharp: typeof Library;
/** Why sharp cannot be loaded, with its own advice. No job is started while there is a reason. */
export let installFault: Failure | undefined;

try {
  // The CommonJS build loads in half the time, which every worker pays at its start.
  sharp = createRequire(import.meta.url)("sharp");
  // The cache would give old pixels for a replaced file. One thread an image is the fastest way
  // through a batch, and AVIF's bytes vary with the number of threads.
  sharp.cache(false);
  sharp.concurrency(1);
} catch (error) {
  installFault = { code: "BAD_INSTALL", message: reasonOf(error) };
}

export type { Region, Sharp, SharpOptions } from "sharp";
