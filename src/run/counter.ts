import type { FileResult, Summary } from "../report/results.ts";

export const emptySummary = (): Summary => ({
  type: "summary",
  total: 0,
  done: 0,
  fresh: 0,
  skipped: 0,
  failed: 0,
  cancelled: 0,
  seconds: 0,
  bytesIn: 0,
  bytesOut: 0,
});

/**
 * Adds one source's result to the summary. Each source has exactly one result, so the total need
 * not be known in advance.
 */
export function count(summary: Summary, result: FileResult): void {
  summary.total++;
  summary[result.status]++;
  if (!result.outputs) return;
  summary.bytesIn += result.bytes;
  for (const { bytes } of result.outputs) summary.bytesOut += bytes;
}
