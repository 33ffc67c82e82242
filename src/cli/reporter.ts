/** Turns a run's events into what the user sees. */

import prettyBytes from "pretty-bytes";
import { endsRun } from "../basics/errors.ts";
import type { Settings } from "../options/settings.ts";
import type { FileResult, RunEvent, Summary } from "../report/results.ts";
import { bySource } from "../report/results.ts";
import { Progress } from "./progress.ts";
import { counted, duration, paint, print, printable, printJson, say } from "./terminal.ts";

/** A RAW library has thousands, all for one reason. */
const MAX_SKIPPED_NAMED = 5;

export class Reporter {
  /** Whether the latest pass had a failure. */
  hasFailed = false;
  private progress?: Progress;
  private troubled: FileResult[] = [];

  constructor(private readonly settings: Settings) {}

  readonly start = (total: number | undefined): void => {
    const isLaterPass = this.progress !== undefined;
    this.progress?.stop();
    this.progress = new Progress(total);
    // A later pass of a watch reports only what changed, so there is nothing to count towards.
    if (this.settings.quiet || isLaterPass) this.progress.stop();
  };

  readonly notice = (message: string): void => {
    this.progress?.clear();
    say(paint("yellow", printable(message)));
  };

  take(event: RunEvent): void {
    if (this.settings.json) {
      if (process.stdout.isTTY) this.progress?.clear();
      printJson(event);
    }
    if (event.type === "file") this.file(event);
    else this.summary(event);
  }

  stop(): void {
    this.progress?.stop();
  }

  private file(result: FileResult): void {
    const { verbose, dryRun, json, quiet } = this.settings;
    this.progress?.count(result.status);
    if (result.error) this.troubled.push(result);
    const isPlan = dryRun && !json && !quiet && result.status === "done";
    if (!isPlan && (!verbose || result.status === "cancelled")) return;
    this.progress?.clear();
    const outputs = result.outputs
      ? ` -> ${result.outputs.map(({ path }) => path).join(", ")}`
      : "";
    if (isPlan) print(printable(`render ${result.source}${outputs}`));
    else say(printable(`${result.status.padEnd(7)} ${result.source}${outputs}`));
  }

  private summary(summary: Summary): void {
    const { quiet, verbose, dryRun, json } = this.settings;
    const troubled = this.troubled.splice(0).sort(bySource);
    this.stop();
    this.hasFailed = summary.failed > 0 || summary.errors !== undefined;
    const line = ({ source, error }: FileResult): string =>
      printable(`${source}: ${error?.message} [${error?.code}]`);

    for (const path of summary.pruned ?? []) {
      if (dryRun && !json && !quiet) print(printable(`prune ${path}`));
      else if (verbose) say(printable(`pruned  ${path}`));
    }
    const skipped = quiet ? [] : troubled.filter(({ status }) => status === "skipped");
    const named = verbose ? skipped : skipped.slice(0, MAX_SKIPPED_NAMED);
    for (const result of named) say(`${paint("yellow", "skipped")} ${line(result)}`);
    if (named.length < skipped.length)
      say(
        `${paint("yellow", "skipped")} ${skipped.length - named.length} more; --verbose names them`,
      );
    for (const result of troubled)
      if (result.status === "failed") say(`${paint("red", "failed")} ${line(result)}`);
    for (const { code, message } of summary.errors ?? [])
      say(`${paint("red", "error")} ${printable(message)} [${code}]`);
    if (troubled.some(({ error }) => error && endsRun(error)))
      say("Stopped early, as the rest would fail in the same way.");
    if (quiet) return;
    for (const note of summary.notes ?? []) say(`${paint("yellow", "note")} ${printable(note)}`);
    say(closingLine(summary, dryRun));
  }
}

function closingLine(summary: Summary, dryRun: boolean): string {
  const { total, done, fresh, skipped, failed, cancelled, pruned, seconds, bytesIn, bytesOut } =
    summary;
  if (total === 0 && !pruned?.length) return "No images found.";
  const counts = [
    (done > 0 || fresh === 0) && paint("green", `${done} ${dryRun ? "to render" : "done"}`),
    fresh > 0 && `${fresh} fresh`,
    skipped > 0 && paint("yellow", `${skipped} skipped`),
    failed > 0 && paint("red", `${failed} failed`),
    cancelled > 0 && `${cancelled} cancelled`,
    pruned?.length && `${counted(pruned.length, "output")} ${dryRun ? "to prune" : "pruned"}`,
  ].filter(Boolean);
  const head = `${counted(total, "image")}: ${counts.join(", ")}`;
  if (dryRun) return `${head}. Nothing was written.`;
  const rate = done > 1 ? ` (${(done / seconds).toFixed(done / seconds < 10 ? 1 : 0)}/s)` : "";
  return `${head}. ${prettyBytes(bytesIn)} in, ${prettyBytes(bytesOut)} out, in ${duration(seconds)}${rate}.`;
}
