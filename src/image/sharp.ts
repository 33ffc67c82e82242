import { createRequire } from "node:module";
import type Library from "sharp";
import { type Failure, reasonOf } from "../basics/errors.ts";

export let sharp: typeof Library;
/** Set if sharp failed to load, with sharp's own advice. Every job then fails with this error. */
export let installFault: Failure | undefined;

try {
  // Every worker loads sharp when it starts, and the CommonJS build loads in half the time.
  sharp = createRequire(import.meta.url)("sharp");
  // sharp's cache is turned off, because it would return old pixels for a file that has been
  // replaced. Each image gets one thread, which is the fastest way through a batch and keeps AVIF's
  // bytes the same on every machine.
  sharp.cache(false);
  sharp.concurrency(1);
} catch (error) {
  installFault = { code: "BAD_INSTALL", message: reasonOf(error) };
}

export type { Region, Sharp, SharpOptions } from "sharp";
