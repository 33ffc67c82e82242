/** What follows a pass that has seen every source: pruning, the manifest and the gallery. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ThumbsError, toFailure } from "../basics/errors.ts";
import { shardOf } from "../basics/hash.ts";
import { badOption, type Settings } from "../options/settings.ts";
import { matchesAny } from "../plan/filter.ts";
import { bySource, type FileResult, type Summary } from "../report/results.ts";
import type { Batch } from "../sources/source.ts";
import { look } from "../store/folder.ts";
import { isSameSourceVersion } from "../store/freshness.ts";
import type { Entry } from "../store/journal-format.ts";
import { prune } from "../store/prune.ts";
import { checkReplaceable, writeSealed } from "../store/sealed.ts";
import type { Store } from "../store/store.ts";
import type { Run } from "./frame.ts";
import { successful } from "./records.ts";

const REPORT_FILES = { manifest: "manifest.json", gallery: "index.html" };

export class Finishing {
  private readonly settings: Settings;
  private readonly reports: (keyof typeof REPORT_FILES)[];
  private readonly results: FileResult[] = [];
  /** Sources whose present outputs are all known, so that any other of theirs is a variant gone. */
  private readonly settled = new Set<string>();
  /** Left out by `minSize` or `dedupe`, so that they need no output. */
  private readonly skipped = new Set<string>();
  private refusal?: ThumbsError;

  /** Throws for whatever can be refused before any work is done. */
  constructor(
    private readonly batch: Batch,
    { settings, inputs }: Run,
    private readonly store: Store,
  ) {
    this.settings = settings;
    this.reports = (["manifest", "gallery"] as const).filter((report) => settings[report]);
    for (const report of this.reports) checkReplaceable(store, REPORT_FILES[report]);
    if (!settings.prune) return;
    const { sources, isGone } = batch;
    if (!isGone || !Array.isArray(sources))
      throw badOption("prune: expected a folder or a glob as the input, got only files");
    const isEmpty = sources.every((source) => source.problem || store.isOutput(source));
    if (isEmpty && store.journal.entries().some(({ source }) => isGone(source, inputs[0]))) {
      const message = "the input has no images, so nothing was pruned; is its disk mounted?";
      this.refusal = new ThumbsError("PRUNE_REFUSED", message);
      if (!settings.watch) throw this.refusal;
    }
  }

  take(result: FileResult): void {
    if (this.reports.length > 0) this.results.push(result);
    if (!this.settings.prune) return;
    // A dry run cannot tell which of a source's old outputs a name by size or date would replace.
    const areNamesKnown = result.outputs?.every(
      ({ width, path }) => width > 0 || !/\{(width|height|date)\}/.test(path),
    );
    if (result.status === "skipped") this.skipped.add(result.source);
    if (areNamesKnown || result.status === "skipped") this.settled.add(result.source);
  }

  async finish(summary: Summary, advice: string[]): Promise<void> {
    const { settings, store } = this;
    if (this.refusal) summary.errors = [toFailure(this.refusal, "PRUNE_REFUSED")];
    else if (settings.prune)
      summary.pruned = await prune(
        store,
        (entry, root) => this.isUnwanted(entry, root),
        this.skipped,
      );

    const notes = [...advice];
    if (settings.shard && this.reports.length > 0)
      notes.push(
        "a shard writes no manifest or gallery; when all have ended, run once without --shard",
      );
    if (notes.length > 0) summary.notes = notes;
    if (settings.shard || settings.dryRun) return;

    const results = this.results.sort(bySource);
    if (settings.manifest) {
      const { manifestText } = await import("../report/manifest.ts");
      writeSealed(store, REPORT_FILES.manifest, manifestText(results, settings.baseUrl));
    }
    if (settings.gallery) {
      const { galleryText } = await import("../report/gallery/page.ts");
      const all = [...results, ...this.earlierResults()].sort(bySource);
      writeSealed(store, REPORT_FILES.gallery, galleryText(all, settings));
    }
  }

  private isUnwanted({ source }: Entry, root: string): boolean {
    const { shard } = this.settings;
    if (shard && shardOf(source, shard.count) !== shard.index) return false;
    return this.settled.has(source) || this.batch.isGone?.(source, root) === true;
  }

  /** The pictures in the output folder that this pass left alone, less those deleted or excluded. */
  private earlierResults(): FileResult[] {
    const { journal, owners, folder } = this.store;
    const seen = new Set(this.results.map(({ source }) => source));
    const isExcluded = matchesAny(this.settings.exclude);
    const others = new Set<string>();
    for (const { source, owner } of journal.entries()) {
      if (seen.has(source) || isExcluded(source)) continue;
      const root = owners.rootOf(owner);
      if (root === undefined || existsSync(join(root, source))) others.add(source);
    }
    return [...others].flatMap((source) => {
      const entries = journal.of(source).filter(({ path }) => look(folder.pathOf(path)));
      const current = entries.filter((entry) => isSameSourceVersion(entry, entries[0]));
      const { placeholder } = this.settings;
      return current.length > 0
        ? successful(current.reverse(), { status: "fresh", placeholder })
        : [];
    });
  }
}
