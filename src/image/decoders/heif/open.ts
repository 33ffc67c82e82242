import type { Opener } from "../picture.ts";

export const open: Opener = async (file, options) =>
  options.isolated ? (await import("../magick.ts")).open(file, options) : undefined;
