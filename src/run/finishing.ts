/** What follows a pass that has seen every source: pruning, the manifest and the gallery. */

import { ThumbsError, toFailure } from "../basics/errors.ts";
import { shardOf } from "../basics/hash.ts";
import { badOption, type Settings } from "../options/settings.ts";
import type { FileResult, Summary } from "../report/results.ts";
import { bySource } from "../report/results.ts";
import type { Batch } from "../sources/source.ts";
import type { Entry } from "../store/journal-format.ts";
import { prune } from "../store/prune.ts";
import { checkReplaceable, writeSealed } from "../store/sealed.ts";
import type { Store } from "../store/store.ts";

const REPORT_FILES = { manifest: "manifest.json", gallery: "index.html" };

export class Finishing {
  private readonly reports: (keyof typeof REPORT_FILES)[];
  private readonly results: FileResult[] = [];
  /** Sources whose present outputs are all known, so that any other of theirs is a variant gone. */
  private readonly settled = new Set<string>();
  private refusal?: ThumbsError;

  /** Throws for whatever can be refused before any work is done. */
  constructor(
    private readonly batch: Batch,
    private readonly settings: Settings,
    private readonly store: Store,
  ) {
    this.reports = (["manifest", "gallery"] as const).filter((report) => settings[report]);
    for (const report of this.reports) checkReplaceable(store, REPORT_FILES[report]);
    if (!settings.prune) return;
    if (!batch.isGone || !Array.isArray(batch.sources)) {
      throw badOption("prune: expected a folder or a glob as the input, got one file");
    }
    const isEmpty = batch.sources.every(
      (source) => source.problem || store.journal.at(store.pathInOutput(source) ?? ""),
    );
    if (isEmpty && [...store.journal.entries()].some(({ source }) => batch.isGone?.(source))) {
      const message = "the input has no images, so nothing was pruned; is its disk mounted?";
      this.refusal = new ThumbsError("PRUNE_REFUSED", message);
      if (!settings.watch) throw this.refusal;
    }
  }

  take(result: FileResult): void {
    if (this.reports.length > 0) this.results.push(result);
    // A dry run cannot tell which of a source's old outputs a name by size would replace.
    const areNamesKnown = result.outputs?.every(
      ({ width, path }) => width > 0 || !/\{(width|height)\}/.test(path),
    );
    if (this.settings.prune && areNamesKnown) this.settled.add(result.source);
  }

  async finish(summary: Summary): Promise<void> {
    const { settings, store } = this;
    if (this.refusal) summary.errors = [toFailure(this.refusal, "PRUNE_REFUSED")];
    else if (settings.prune) summary.pruned = prune(store, (entry) => this.isUnwanted(entry));

    if (settings.shard && this.reports.length > 0) {
      summary.notes = [
        "a shard writes no manifest or gallery; when all have ended, run once without --shard",
      ];
    }
    if (settings.shard || settings.dryRun) return;
    this.results.sort(bySource);
    for (const report of this.reports) {
      const text =
        report === "manifest"
          ? (await import("../report/manifest.ts")).manifestText(this.results, settings.baseUrl)
          : (await import("../report/gallery/page.ts")).galleryText(this.results, settings);
      writeSealed(store, REPORT_FILES[report], text);
    }
  }

  private isUnwanted({ source }: Entry): boolean {
    const { shard } = this.settings;
    if (shard && shardOf(source, shard.count) !== shard.index) return false;
    return this.settled.has(source) || this.batch.isGone?.(source) === true;
  }
}
