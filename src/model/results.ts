import type { FileResult } from "./types.ts";

export const cancelled = (source: string): FileResult => ({
  type: "file",
  source,
  status: "cancelled",
});

/** By code unit and not by locale, so that every machine gives the same order. */
export const bySource = (a: FileResult, b: FileResult): number => (a.source < b.source ? -1 : 1);
