/** A shard in hand: its rows are made in any order, and settled and packed in theirs. */
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { endsRun, type Failure, toFailure } from "../../basics/errors.ts";
import { CURRENT_DECODERS } from "../../plan/input-formats.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import type { Origin, ShardFiles } from "../../store/tar/shard-files.ts";
import { keyOf, startOfLine } from "../../store/tar/table.ts";
import { unsuccessful } from "../records.ts";
import { EarlierTable, sidecarsOf, stampsOf } from "./earlier.ts";
import type { Labels } from "./labels.ts";
import { membersOf } from "./members.ts";
import {
  duplicateOf,
  failureOf,
  isDuplicate,
  makeSample,
  type Sample,
  type SampleContext,
} from "./sample.ts";

export interface ShardContext extends SampleContext {
  labels: Labels;
  /** Of the pictures. */
  extension: string;
  origin: Pick<Origin, "input" | "options">;
  /** The inputs of earlier runs that have turned out to be this one, moved or renamed. */
  ownInputs: Set<string>;
  inFlight(): number;
}

export class Shard {
  private readonly samples: (Sample | undefined)[] = [];
  private readonly origin: Origin;
  private earlier?: { table: EarlierTable; origin: Origin };
  private hadPictures = false;
  private refusal?: Failure;

  constructor(
    readonly sources: Source[],
    private readonly firstRow: number,
    private readonly files: ShardFiles,
    private readonly context: ShardContext,
  ) {
    this.origin = { ...context.origin, decoders: [] };
  }

  /** Looks at what is on disk, before any row is made. Another input's shard stops the run. */
  async open(): Promise<void> {
    const { sources, files, origin } = this;
    const { settings, store, labels, ownInputs, recipe } = this.context;
    try {
      if (recipe.metadata !== "none") origin.options += sidecarsOf(sources);
      origin.stamps = await stampsOf(sources, store.scratchPath);
      const intact = await files.intact();
      const earlier = intact && { origin: intact.origin, table: new EarlierTable(intact.table) };
      if (earlier && !ownInputs.has(earlier.origin.input) && earlier.table.overlaps(sources))
        ownInputs.add(earlier.origin.input);
      await files.checkReplaceable(
        startOfLine(labels.of(sources[0], this.firstRow)),
        earlier?.table.hasPictures === true && !ownInputs.has(earlier.origin.input),
      );
      this.hadPictures = sources.some(
        (one, at) => earlier?.table.lineOf(one, at)?.status === "done",
      );
      const isCurrent =
        earlier?.origin.options === origin.options &&
        earlier.origin.decoders.every((decoder) => CURRENT_DECODERS.has(decoder));
      if (isCurrent && !settings.force) this.earlier = earlier;
    } catch (error) {
      this.refusal = toFailure(error, "WRITE_FAILED");
      if (this.refusal.code === "NAME_COLLISION") throw error;
    }
  }

  async make(position: number): Promise<Sample | undefined> {
    if (this.refusal) return undefined;
    const source = this.sources[position];
    const line = this.earlier?.table.lineOf(source, position);
    const isSettled =
      line && !("retry" in line) && (this.context.digests !== undefined || !isDuplicate(line));
    const { stamps } = this.origin;
    const isUnchanged = !source.realPath || (!!stamps && stamps === this.earlier?.origin.stamps);
    const earlier = isSettled ? { line, isUnchanged } : undefined;
    this.samples[position] = await makeSample(source, earlier, this.context);
    return this.samples[position];
  }

  /** Call it when every row is made and, with `dedupe`, the shard before is finished. */
  async finish(): Promise<FileResult[]> {
    const { sources, refusal } = this;
    const { settings, store, labels, extension } = this.context;
    if (refusal) return sources.map((source) => unsuccessful(source.id, refusal));
    await this.dropDuplicates();
    const samples = this.samples.filter((sample) => sample !== undefined);
    const failures = samples.flatMap((sample) => failureOf(sample) ?? []);
    if (samples.length < sources.length || failures.some(endsRun))
      return sources.map(({ id }) => cancelled(id));

    const lines = samples.map(({ outcome }, at) =>
      labels.line(sources[at], this.firstRow + at, outcome),
    );
    const isFresh = (at: number): boolean =>
      !samples[at].rendered && lines[at] === this.earlier?.table.texts[at];
    const results = samples.map((sample, at) => this.resultOf(sample, at, isFresh(at)));
    // A disk that is not mounted, or a network that is down, must not empty a shard.
    const isOutage = failures.length === samples.length && failures.some((one) => one.transient);
    if (settings.dryRun || (isOutage && this.hadPictures)) return results;
    const made = samples.flatMap(({ rendered }) => rendered?.decoder ?? []);
    const decoders = [...new Set([...(this.earlier?.origin.decoders ?? []), ...made])];
    try {
      const origin = { ...this.origin, decoders };
      if (lines.length === this.earlier?.table.texts.length && lines.every((_, at) => isFresh(at)))
        await this.files.amend(origin);
      else {
        const rows = samples.map((sample, at) => ({
          ...sample,
          line: lines[at],
          labels: labels.of(sources[at], this.firstRow + at),
        }));
        const members = membersOf(rows, extension, store.scratchPath, this.files.pathOf("tar"));
        await this.files.commit(origin, `${lines.join("\n")}\n`, members);
      }
      return results;
    } catch (error) {
      const failure = toFailure(error, "WRITE_FAILED");
      return results.map((result, at) =>
        result.error ? result : unsuccessful(sources[at].id, failure),
      );
    }
  }

  private async dropDuplicates(): Promise<void> {
    const { digests, store, signal, inFlight } = this.context;
    if (!digests) return;
    // A row that was left out for the sake of one that has since gone needs a picture after all.
    const kept = new Set<string>();
    const orphans = this.samples.flatMap((sample, at) => {
      const { sha256 = "", status } = sample?.outcome ?? {};
      if (status === "done") kept.add(sha256);
      if (!sample || !isDuplicate(sample.outcome)) return [];
      return kept.has(sha256) || digests.rowOf(sha256) !== undefined ? [] : at;
    });
    await pLimit(inFlight()).map(orphans, async (at) => {
      this.samples[at] = await makeSample(this.sources[at], undefined, this.context);
    });
    // The shard before may have been dropped, and with it the first of some duplicates.
    if (signal.aborted) this.samples.length = 0;

    for (const [at, sample] of this.samples.entries()) {
      if (!sample?.outcome.sha256) continue;
      const first = digests.rowOf(sample.outcome.sha256);
      if (first !== undefined) {
        if (sample.rendered) unlinkSync(join(store.scratchPath, sample.rendered.temporary));
        this.samples[at] = duplicateOf(first, sample.outcome);
      } else if (sample.outcome.status === "done")
        digests.add(sample.outcome.sha256, this.firstRow + at);
    }
  }

  private resultOf({ outcome, rendered }: Sample, at: number, isFresh: boolean): FileResult {
    const source = this.sources[at];
    if (outcome.status !== "done")
      return unsuccessful(source.id, failureOf({ outcome }) as Failure);
    const { recipe, extension } = this.context;
    const { width, height, bytes } = outcome;
    const member = `${keyOf(this.firstRow + at)}.${extension}`;
    return {
      type: "file",
      source: source.id,
      status: isFresh ? "fresh" : "done",
      width: outcome.original_width,
      height: outcome.original_height,
      bytes: outcome.original_bytes ?? 0,
      outputs: [{ path: this.files.name, member, format: recipe.format, width, height, bytes }],
      ms: rendered?.ms ?? 0,
    };
  }
}
