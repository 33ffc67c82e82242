/** Turns a run's events into what the user sees. */

import prettyBytes from "pretty-bytes";
import { endsRun } from "../basics/errors.ts";
import type { Settings } from "../options/settings.ts";
import type { FileResult, RunEvent, Summary } from "../report/results.ts";
import { bySource } from "../report/results.ts";
import { Progress } from "./progress.ts";
import { counted, duration, paint, print, printable, printJson, say } from "./terminal.ts";

/** A data set can have a million, which --json lists. */
const MAX_NAMED = { skipped: 5, failed: 1000 };

export class Reporter {
  /** Whether the latest pass had a failure. */
  hasFailed = false;
  private progress?: Progress;
  private readonly troubled = { skipped: [] as FileResult[], failed: [] as FileResult[] };
  private hasStoppedEarly = false;

  constructor(private readonly settings: Settings) {}

  readonly start = (total: number | undefined): void => {
    const isLaterPass = this.progress !== undefined;
    this.progress?.stop();
    this.progress = new Progress(total);
    // A later pass of a watch reports only what changed, so there is nothing to count towards.
    if (this.settings.quiet || isLaterPass) this.progress.stop();
  };

  readonly advance = (finished: number): void => this.progress?.advance(finished);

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
    if (result.error) {
      const named = this.troubled[result.status];
      this.hasStoppedEarly ||= endsRun(result.error);
      if (verbose || endsRun(result.error) || named.length < MAX_NAMED[result.status])
        named.push(result);
    }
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
    this.stop();
    this.hasFailed = summary.failed > 0 || summary.errors !== undefined;
    const line = ({ source, error }: FileResult): string =>
      printable(`${source}: ${error?.message} [${error?.code}]`);

    for (const path of summary.pruned ?? []) {
      if (dryRun && !json && !quiet) print(printable(`prune ${path}`));
      else if (verbose) say(printable(`pruned  ${path}`));
    }
    for (const [status, colour] of [
      ["skipped", "yellow"],
      ["failed", "red"],
    ] as const) {
      const named = this.troubled[status].splice(0).sort(bySource);
      if (quiet && status === "skipped") continue;
      for (const result of named) say(`${paint(colour, status)} ${line(result)}`);
      const more = named.length >= MAX_NAMED[status] ? summary[status] - named.length : 0;
      if (more > 0) say(`${paint(colour, status)} ${more} more; --verbose or --json names them`);
    }
    for (const { code, message } of summary.errors ?? [])
      say(`${paint("red", "error")} ${printable(message)} [${code}]`);
    if (this.hasStoppedEarly) say("Stopped early, as the rest would fail in the same way.");
    if (quiet) return;
    for (const note of summary.notes ?? []) say(`${paint("yellow", "note")} ${printable(note)}`);
    say(closingLine(summary, dryRun) + passedOverText(summary, this.settings.video));
  }
}

function passedOverText({ passedOver }: Summary, takesClips: boolean): string {
  if (!passedOver) return "";
  const { clips, others } = passedOver;
  const kinds = [
    clips > 0 &&
      (takesClips
        ? counted(clips, "Live Photo clip")
        : `${counted(clips, "clip")} (--video makes posters)`),
    others > 0 && counted(others, "other file"),
  ];
  return ` Passed over ${kinds.filter(Boolean).join(" and ")}.`;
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
