/** The manifest and the gallery, which list exactly this pass's sources. */
import { readFileSync } from "node:fs";
import pLimit from "p-limit";
import { groupBy } from "../../basics/collections.ts";
import { bySource, type FileResult, type Output, type Summary } from "../../report/results.ts";
import type { Entry } from "../../store/journal-format.ts";
import { checkReplaceable, inspectSealed, writeSealed } from "../../store/sealed.ts";
import { withFile } from "../../store/storage.ts";
import type { Store } from "../../store/store.ts";
import { addNote } from "../sink.ts";

const FILES = { manifest: "manifest.json", gallery: "index.html" };
const KINDS = ["manifest", "gallery"] as const;
/** Enough to fill the cores, and to hide the delay of a bucket. */
const READS_AT_ONCE = 32;

export interface ReportOptions {
  manifest: boolean;
  baseUrl?: string;
  gallery: boolean;
  title?: string;
  sort: "name" | "date";
  shard?: unknown;
  dryRun: boolean;
}

/** The rows of a table that share a picture are one source, with all their outputs. */
function merged(results: FileResult[]): FileResult {
  const [first, ...others] = results.filter((result) => result.outputs !== undefined);
  if (others.length === 0) return first ?? results[0];
  const outputs = [first, ...others].flatMap((result) => result.outputs);
  return { ...first, outputs: outputs.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

export class Reports {
  private readonly results: FileResult[] = [];

  constructor(
    private readonly store: Store,
    private readonly options: ReportOptions,
  ) {}

  /** Throws before any work if one could not be written. */
  async check(): Promise<void> {
    for (const kind of KINDS)
      if (this.options[kind]) await checkReplaceable(this.store, FILES[kind]);
  }

  note(result: FileResult): void {
    if (this.options.manifest || this.options.gallery) this.results.push(result);
  }

  async write(summary: Summary): Promise<void> {
    const { store, options } = this;
    if (options.dryRun) return;
    for (const kind of summary.pruned?.length ? KINDS : []) {
      if (!options[kind] && (await inspectSealed(store, FILES[kind])).found === "our output")
        addNote(summary, `${FILES[kind]} is now out of date; run again with --${kind}`);
    }
    if (options.shard) {
      if (options.manifest || options.gallery)
        addNote(
          summary,
          "a shard writes no manifest or gallery; when all have ended, run once without --shard",
        );
      return;
    }
    const results = [...groupBy(this.results, ({ source }) => source).values()]
      .map(merged)
      .sort(bySource);
    if (options.manifest) {
      const { manifestText } = await import("../../report/manifest.ts");
      await writeSealed(store, FILES.manifest, manifestText(results, options.baseUrl));
    }
    if (options.gallery) {
      const { galleryText } = await import("../../report/gallery/page.ts");
      await this.addColours(results);
      const shown = results.map((result) => this.forGallery(result));
      await writeSealed(store, FILES.gallery, galleryText(shown, options));
      addNote(summary, ...this.otherOutputs());
    }
  }

  private entryAt({ path }: Output): Entry {
    return this.store.journal.at(path) as Entry;
  }

  private smallestOf(outputs: Output[]): Entry {
    return this.entryAt(outputs.reduce((a, b) => (b.width < a.width ? b : a)));
  }

  /** Outputs that were made without a gallery are read once, and their entries keep the colour. */
  private async addColours(results: FileResult[]): Promise<void> {
    const { store } = this;
    const entries = results.flatMap(({ outputs }) => (outputs ? this.smallestOf(outputs) : []));
    const lacking = entries.filter(({ output }) => output.colour === undefined);
    if (lacking.length === 0) return;
    const { meanColour } = await import("../../image/placeholder.ts");
    await pLimit(READS_AT_ONCE).map(lacking, async (entry) => {
      const data = await withFile(store, entry.path, (path) => readFileSync(path));
      const colour = await meanColour([{ data, width: 0 }]);
      store.amend(entry, { output: { ...entry.output, colour } });
    });
  }

  /** With each output's hash, and the mean colour of the smallest. */
  private forGallery(result: FileResult): FileResult {
    if (!result.outputs) return result;
    const outputs = result.outputs.map((one) => ({ ...one, hash: this.entryAt(one).output.hash }));
    return { ...result, outputs, colour: this.smallestOf(outputs).output.colour };
  }

  /** Whoever sends the folder to a client sends these too. */
  private otherOutputs(): string[] {
    const { journal, storage } = this.store;
    const shown = new Set(
      this.results.flatMap(({ outputs = [] }) => outputs.map(({ path }) => path)),
    );
    const isOther = ({ path, keys }: Entry): unknown =>
      keys.length > 0 && !shown.has(path) && storage.stat(path);
    const others = [
      ...new Set(
        journal
          .entries()
          .filter(isOther)
          .map(({ path }) => path),
      ),
    ].sort();
    if (others.length === 0) return [];
    const what = others.length === 1 ? "1 output" : `${others.length} outputs`;
    return [
      `the output folder holds ${what} of other runs that the gallery does not show, such as ${others[0]}`,
    ];
  }
}
