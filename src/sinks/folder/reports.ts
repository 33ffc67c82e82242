/**
 * Writes the manifest and the gallery. Both list all the sources of the current run, and none that
 * only earlier runs had.
 */
import { readFile } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { groupBy } from "../../basics/collections.ts";
import { ThumbsError } from "../../basics/errors.ts";
import { SCHEME } from "../../basics/paths.ts";
import { pathToOriginal } from "../../report/gallery/originals.ts";
import type { GalleryResult } from "../../report/gallery/pictures.ts";
import { bySource, type FileResult, type Output, type Summary } from "../../report/results.ts";
import type { Entry } from "../../store/journal-format.ts";
import { checkReplaceable, inspectSealed, writeSealed } from "../../store/sealed.ts";
import { withFile } from "../../store/storage.ts";
import type { Store } from "../../store/store.ts";
import { addNote, type Sink, type Slot } from "../sink.ts";

const FILES = { manifest: "manifest.json", gallery: "index.html" };
const KINDS = ["manifest", "gallery"] as const;
/**
 * How many output files are read concurrently to compute their mean colours. Concurrent reads hide
 * the latency of a disk or a bucket.
 */
const READS_AT_ONCE = 32;

/** For small files, this takes less CPU time than the `readFile` of `node:fs/promises`. */
const readBytes = promisify(readFile);

export interface ReportOptions {
  manifest: boolean;
  baseUrl?: string;
  gallery: boolean;
  originals: boolean;
  title?: string;
  sort: "name" | "date";
  shard?: unknown;
  dryRun: boolean;
}

/**
 * Returns the same result as `{ ...object, ...more }`. We avoid the spread syntax because Node 20
 * gives every object made that way its own hidden class, which costs hundreds of megabytes for
 * 100,000 results.
 */
const extended = <Base extends object, More>(object: Base, more: More): Base & More =>
  Object.assign({}, object, more);

/**
 * Merges all the results for one source into a single result. A source has several results if it
 * appears in several rows of an input table.
 */
function merged(results: FileResult[]): FileResult {
  const [first, ...others] = results.filter((result) => result.outputs !== undefined);
  if (others.length === 0) return first ?? results[0];
  const outputs = [first, ...others].flatMap((result) => result.outputs);
  return { ...first, outputs: outputs.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

export class Reports {
  private readonly results: FileResult[] = [];
  /**
   * Maps each source's id to its path relative to the output folder. It is filled only with
   * `--originals`.
   */
  private readonly originals = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly options: ReportOptions,
  ) {}

  /** Throws, before any work is done, if a wanted report would replace a file that is not ours. */
  async check(): Promise<void> {
    for (const kind of KINDS)
      if (this.options[kind]) await checkReplaceable(this.store, FILES[kind]);
  }

  /**
   * With `originals`, records the relative path from the output folder to each source. Each slot
   * stands for one source, and the slots are returned unchanged.
   */
  track(slots: Sink["slots"]): Sink["slots"] {
    if (!this.options.originals) return slots;
    const link = (slot: Slot, mayRefuse: boolean): Slot => this.linkOriginal(slot, mayRefuse);
    if (Array.isArray(slots)) return slots.map((slot) => link(slot, true));
    // A list is streamed, so work has already begun when its later rows are read. Therefore only
    // the first row can stop the run for having no relative path. A later source with no relative
    // path just gets no link.
    return (async function* () {
      let rows = 0;
      for await (const slot of slots) yield link(slot, rows++ === 0);
    })();
  }

  private linkOriginal(slot: Slot, mayRefuse: boolean): Slot {
    const { id, root, location, problem } = slot.source;
    // If a source is a symbolic link, the gallery links to the symbolic link's own path, and not to
    // its target.
    const place = location && root && !SCHEME.test(root) ? resolve(root, id) : location;
    const path = place && pathToOriginal(this.store.storage.root, place);
    if (path) this.originals.set(id, path);
    else if (mayRefuse && !problem)
      throw new ThumbsError(
        "BAD_OPTION",
        `--originals needs a relative path from the output folder to each source, and ${id} has none; keep both on one drive or in one bucket, or leave out --originals`,
      );
    return slot;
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
      const { galleryParts } = await import("../../report/gallery/page.ts");
      await this.addColours(results);
      const shown = results.map((result) => this.forGallery(result));
      await writeSealed(store, FILES.gallery, galleryParts(shown, options));
      addNote(summary, ...this.otherOutputs(), ...this.unlinked(results));
    }
  }

  private entryAt({ path }: Output): Entry {
    return this.store.journal.at(path) as Entry;
  }

  private smallestOf(outputs: Output[]): Entry {
    return this.entryAt(outputs.reduce((a, b) => (b.width < a.width ? b : a)));
  }

  /**
   * Computes the mean colour for pictures that lack one because they were made without `--gallery`.
   * The colour is saved in the journal (the record of earlier runs), so later runs need not read
   * the output again.
   */
  private async addColours(results: FileResult[]): Promise<void> {
    const { store } = this;
    // An SVG that was copied unchanged gets no colour, because it is only safe to render an SVG in
    // a separate process.
    const entries = results.flatMap(({ outputs }) =>
      outputs?.every(({ format }) => format !== "svg") ? this.smallestOf(outputs) : [],
    );
    const lacking = entries.filter(({ output }) => output.colour === undefined);
    if (lacking.length === 0) return;
    const { meanColour } = await import("../../image/placeholder.ts");
    const addColour = async (entry: Entry): Promise<void> => {
      const data = await withFile(store, entry.path, (path) => readBytes(path));
      const colour = await meanColour([{ data, width: 0 }]);
      store.amend(entry, { output: extended(entry.output, { colour }) });
    };
    // The readers share one iterator. Queueing a promise for every output would cost memory.
    const waiting = lacking.values();
    const reader = async (): Promise<void> => {
      for (const entry of waiting) await addColour(entry);
    };
    await Promise.all(Array.from({ length: READS_AT_ONCE }, reader));
  }

  /**
   * Adds what the page needs to a result: its outputs' hashes, its colour and its original's path.
   */
  private forGallery(result: FileResult): GalleryResult {
    if (!result.outputs) return result;
    const outputs = result.outputs.map((one) =>
      extended(one, { hash: this.entryAt(one).output.hash }),
    );
    const { colour } = this.smallestOf(outputs).output;
    return extended(result, { outputs, colour, original: this.originals.get(result.source) });
  }

  private unlinked(results: FileResult[]): string[] {
    if (!this.options.originals) return [];
    const example = results.find(({ source, outputs }) => outputs && !this.originals.has(source));
    if (!example) return [];
    return [
      `the gallery cannot link to sources that have no relative path from the output folder, such as ${example.source}`,
    ];
  }

  /**
   * Returns a note if the folder holds outputs that the gallery does not show. A user who sends the
   * folder to a client would send those too.
   */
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
