// The CommonJS build loads in half the time, which every worker pays at its start.
import library = require("sharp");

// The cache would give old pixels for a replaced file. One thread an image is the fastest way
// through a batch, and AVIF's bytes vary with the number of threads.
library.cache(false);
library.concurrency(1);

export const sharp = library;
export type Sharp = library.Sharp;
export type SharpOptions = library.SharpOptions;
