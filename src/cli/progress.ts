import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import type { Status } from "../report/results.ts";
import { duration, isInteractive, say } from "./terminal.ts";

const REDRAW_MS = 100;
const PLAIN_LINE_MS = 5000;

/**
 * Shows a progress bar on a terminal, and elsewhere a plain line every few seconds. A short run
 * shows neither.
 */
export class Progress {
  private readonly timer = setInterval(
    () => this.show(),
    isInteractive ? REDRAW_MS : PLAIN_LINE_MS,
  ).unref();
  private readonly startedAt = performance.now();
  private bar?: SingleBar;
  private counted = 0;
  private ahead = 0;
  private worked = 0;

  constructor(private readonly total: number | undefined) {}

  private get ended(): number {
    return Math.max(this.counted, this.ahead);
  }

  count(status: Status): void {
    this.counted++;
    if (status !== "fresh") this.worked++;
  }

  /**
   * Sets how many sources have finished, including those whose results have not been passed to
   * `count` yet. `--tar` needs this, since its results come only when a whole tar file is complete.
   */
  advance(finished: number): void {
    this.ahead = finished;
  }

  /** Removes the bar so that a line can be printed. The bar comes back at the next redraw. */
  clear(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  stop(): void {
    clearInterval(this.timer);
    this.clear();
  }

  private show(): void {
    const { total, ended } = this;
    // Up-to-date files take no time, so they are left out of the rate, or the estimate would be too
    // short.
    const rate =
      ((this.worked + ended - this.counted) * 1000) / (performance.now() - this.startedAt);
    const left =
      total !== undefined && rate > 0
        ? `, ${duration(Math.ceil((total - ended) / rate)).replace(".00", "")} left`
        : "";
    const text = `${ended}${total === undefined ? " so far" : `/${total}`}, ${rate.toFixed(rate < 10 ? 1 : 0)}/s${left}`;
    if (isInteractive) this.draw(text);
    else say(text);
  }

  private draw(text: string): void {
    const { total, ended } = this;
    if (!this.bar) {
      const { SingleBar, Presets }: typeof import("cli-progress") = createRequire(import.meta.url)(
        "cli-progress",
      );
      const format = total === undefined ? "{text}" : "{bar} {text}";
      // Without `linewrap`, cli-progress turns off the terminal's line wrapping, and it would stay
      // off if the process were killed.
      this.bar = new SingleBar(
        { format, barsize: 28, clearOnComplete: true, linewrap: true },
        Presets.shades_classic,
      );
      this.bar.start(total ?? 1, ended, { text });
    }
    this.bar.update(ended, { text });
  }
}
