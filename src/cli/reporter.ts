/** Turns a run's events into what the user sees. */

import prettyBytes from "pretty-bytes";
import { endsRun } from "../basics/errors.ts";
import { isOneFile } from "../options/destination.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { FileResult, RunEvent, Summary } from "../report/results.ts";
import { bySource } from "../report/results.ts";
import { Progress } from "./progress.ts";
import { counted, duration, paint, print, printable, printJson, say } from "./terminal.ts";

/** How many skipped and failed sources the summary names. A data set can have a million of each. */
const MAX_NAMED = { skipped: 5, failed: 1000 };

/**
 * The summary counts the files that were ignored because of their type, by extension. It shows at
 * most this many extensions.
 */
const MAX_EXTENSIONS_SHOWN = 8;

type ReporterOptions = Record<
  "json" | "quiet" | "verbose" | "dryRun" | "video" | "gallery",
  boolean
> & {
  output?: string;
  /** Whether the user chose a size, by a flag or in the config file. */
  hasSize: boolean;
};

export class Reporter {
  /** Whether anything failed in the run or, with `--watch`, in its latest pass over the files. */
  hasFailed = false;
  private progress?: Progress;
  private readonly troubled = { skipped: [] as FileResult[], failed: [] as FileResult[] };
  private notSelected = 0;
  private hasStoppedEarly = false;
  private latest?: FileResult;

  constructor(private readonly options: ReporterOptions) {}

  readonly start = (total: number | undefined): void => {
    const isLaterPass = this.progress !== undefined;
    this.progress?.stop();
    this.progress = new Progress(total);
    // Progress is hidden with `--quiet`, and after the first pass of `--watch`. Later passes report
    // only what changed, so a progress bar would have no total to show.
    if (this.options.quiet || isLaterPass) this.progress.stop();
  };

  readonly advance = (finished: number): void => this.progress?.advance(finished);

  readonly notice = (message: string): void => {
    this.progress?.clear();
    say(paint("yellow", printable(message)));
  };

  readonly passOver = (path: string): void => {
    if (!this.options.verbose) return;
    this.progress?.clear();
    say(printable(`ignored ${path}`));
  };

  take(event: RunEvent): void {
    if (this.options.json) {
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
    const { verbose, dryRun, json, quiet } = this.options;
    this.progress?.count(result.status);
    this.latest = result;
    if (result.error) {
      const named = this.troubled[result.status];
      this.hasStoppedEarly ||= endsRun(result.error);
      // Photos that the user filtered out by rating or date are only counted, and not named in the
      // summary.
      if (result.error.code === "NOT_SELECTED" && !verbose) return void this.notSelected++;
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
    const { quiet, verbose, dryRun, json } = this.options;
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
      const others = summary[status] - named.length - (status === "skipped" ? this.notSelected : 0);
      const more = named.length >= MAX_NAMED[status] ? others : 0;
      if (more > 0) say(`${paint(colour, status)} ${more} more; --verbose or --json names them`);
    }
    const photos = counted(this.notSelected, "photo");
    if (this.notSelected > 0 && !quiet)
      say(`${paint("yellow", "skipped")} ${photos} by rating or date; --verbose gives each reason`);
    this.notSelected = 0;
    for (const { code, message } of summary.errors ?? [])
      say(`${paint("red", "error")} ${printable(message)} [${code}]`);
    if (this.hasStoppedEarly) say("Stopped early, as the rest would fail in the same way.");
    if (quiet) return;
    for (const note of summary.notes ?? []) say(`${paint("yellow", "note")} ${printable(note)}`);
    // If `thumbs html` found no picture to work on, its notes have already said why.
    if (summary.total === 0 && "site" in summary && summary.notes) return;
    const only = summary.total === 1 ? this.latest : undefined;
    const advice = sizeAdvice(summary, only, this.options);
    if (advice) say(`${paint("yellow", "note")} ${advice}`);
    say(closingLine(summary, dryRun, only) + passedOverText(summary, this.options.video));
  }
}

/**
 * Returns a hint about `--size` if the user chose no size and the default of 256 px may surprise
 * them. That happens when the run made a gallery, or when it converted a single file and shrank it.
 */
function sizeAdvice(
  summary: Summary,
  only: FileResult | undefined,
  { hasSize, gallery, output = "" }: ReporterOptions,
): string | undefined {
  if (hasSize || summary.bytesOut === 0) return undefined;
  if (gallery)
    return "The gallery's viewer has only 256 px pictures to show. Add a second size, as in -s 256,1600.";
  const isShrunk = only?.outputs?.some(({ width }) => width < only.width);
  return isShrunk && isOneFile(output)
    ? "The picture was shrunk to the default size. Add -s original to keep its size."
    : undefined;
}

function passedOverText({ passedOver, otherFiles = {} }: Summary, takesClips: boolean): string {
  if (!passedOver) return "";
  const { clips, others } = passedOver;
  const extensions = Object.entries(otherFiles)
    .sort(
      ([a, many], [b, more]) =>
        Number(b === "pdf") - Number(a === "pdf") || more - many || (a < b ? -1 : 1),
    )
    .map(
      ([extension, count]) =>
        `${count} ${extension ? printable(`.${extension}`) : "with no extension"}`,
    );
  if (extensions.length > MAX_EXTENSIONS_SHOWN)
    extensions.splice(MAX_EXTENSIONS_SHOWN, others, "…");
  const advice = otherFiles.pdf ? "; --pdf takes PDFs" : "";
  const kinds = [
    clips > 0 &&
      (takesClips
        ? counted(clips, "Live Photo clip")
        : `${counted(clips, "clip")} (--video makes posters)`),
    others > 0 && `${counted(others, "other file")} (${extensions.join(", ")}${advice})`,
  ];
  return ` Passed over ${kinds.filter(Boolean).join(" and ")}.`;
}

function closingLine(summary: Summary, dryRun: boolean, only: FileResult | undefined): string {
  const { total, done, fresh, skipped, failed, cancelled, pruned, seconds, bytesIn, bytesOut } =
    summary;
  if (total === 0 && !pruned?.length) return "No images found.";
  const counts = [
    (done > 0 || fresh === 0) && paint("green", `${done} ${dryRun ? "to render" : "done"}`),
    fresh > 0 && `${fresh} up to date`,
    skipped > 0 && paint("yellow", `${skipped} skipped`),
    failed > 0 && paint("red", `${failed} failed`),
    cancelled > 0 && `${cancelled} cancelled`,
    pruned?.length && `${counted(pruned.length, "output")} ${dryRun ? "to prune" : "pruned"}`,
  ].filter(Boolean);
  const head = `${counted(total, "image")}: ${counts.join(", ")}`;
  if (dryRun) return `${head}. Nothing was written.`;
  const rate = done > 1 ? ` (${(done / seconds).toFixed(done / seconds < 10 ? 1 : 0)}/s)` : "";
  const sizeOf = ({ width, height }: Dimensions): string => `${width}×${height}`;
  const sizes = only?.outputs
    ? ` (${sizeOf(only)} to ${[...new Set(only.outputs.map(sizeOf))].join(", ")})`
    : "";
  return `${head}${sizes}. ${prettyBytes(bytesIn)} in, ${prettyBytes(bytesOut)} out, in ${duration(seconds)}${rate}.`;
}
