import { createRequire } from "node:module";
import type Library from "sharp";
import { type Failure, reasonOf } from "../basics/errors.ts";

export let sharp: typeof Library;
/**
 * The error from loading sharp, if loading failed. Its message includes sharp's own advice. Every
 * job then fails with this error.
 */
export let installFault: Failure | undefined;

try {
  // Load sharp with `require`, because its CommonJS build loads in half the time of its ES module,
  // and every worker loads sharp when it starts.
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
