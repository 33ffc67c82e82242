/** A shard in hand: its rows are made in any order, and settled and packed in theirs. */
import { readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { endsRun, type Failure, toFailure } from "../../basics/errors.ts";
import { CURRENT_DECODERS } from "../../image/decoders/table.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import { type Member, openArchive } from "../../store/tar/archive.ts";
import type { Origin, ShardFiles } from "../../store/tar/shard-files.ts";
import { keyOf, type Line, startOfLine } from "../../store/tar/table.ts";
import { unsuccessful } from "../records.ts";
import { EarlierTable, sidecarsOf, stampsOf } from "./earlier.ts";
import { type Labels, labelMembers } from "./labels.ts";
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
  private origin: Origin;
  private earlier?: { table: EarlierTable; origin: Origin };
  private refusal?: Failure;

  constructor(
    readonly sources: Source[],
    private readonly firstRow: number,
    private readonly files: ShardFiles,
    private readonly context: ShardContext,
  ) {
    this.origin = { ...context.origin, decoders: [] };
  }

  /** Looks at what is on disk, before any row is made. */
  async open(): Promise<void> {
    const { sources, files } = this;
    const { settings, store, labels, ownInputs } = this.context;
    try {
      if (this.context.recipe.metadata !== "none") this.origin.options += sidecarsOf(sources);
      this.origin.stamps = await stampsOf(sources, store.scratchPath);
      const intact = await files.intact();
      const earlier = intact && { origin: intact.origin, table: new EarlierTable(intact.table) };
      if (earlier && !ownInputs.has(earlier.origin.input) && earlier.table.overlaps(sources))
        ownInputs.add(earlier.origin.input);
      await files.checkReplaceable(
        startOfLine(labels.of(sources[0], this.firstRow)),
        earlier !== undefined && !ownInputs.has(earlier.origin.input),
      );
      const isCurrent =
        earlier?.origin.options === this.origin.options &&
        earlier.origin.decoders.every((decoder) => CURRENT_DECODERS.has(decoder));
      if (isCurrent && !settings.force) this.earlier = earlier;
    } catch (error) {
      this.refusal = toFailure(error, "WRITE_FAILED");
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
    const { settings, labels } = this.context;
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
    if (settings.dryRun) return results;
    const made = samples.flatMap(({ rendered }) => rendered?.decoder ?? []);
    const decoders = [...new Set([...(this.earlier?.origin.decoders ?? []), ...made])];
    try {
      const origin = { ...this.origin, decoders };
      if (lines.length === this.earlier?.table.texts.length && lines.every((_, at) => isFresh(at)))
        await this.files.amend(origin);
      else await this.files.commit(origin, `${lines.join("\n")}\n`, this.members(samples, lines));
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

  private async *members(samples: Sample[], lines: string[]): AsyncGenerator<Member> {
    const { store, labels, extension } = this.context;
    const labelled = this.sources.map((source, at) => labels.of(source, this.firstRow + at));
    const hasCaptions = labelled.some(({ caption }) => caption !== undefined);
    const keepsSome = samples.some(
      ({ outcome, rendered }) => outcome.status === "done" && !rendered,
    );
    const earlier = keepsSome ? await openArchive(this.files.pathOf("tar")) : undefined;
    try {
      for (const [at, { outcome, rendered }] of samples.entries()) {
        if (outcome.status !== "done") continue;
        const picture = rendered
          ? takeFile(join(store.scratchPath, rendered.temporary))
          : earlier?.read(`${(outcome as Line).key}.${extension}`);
        yield [`${labelled[at].key}.${extension}`, picture as Buffer];
        yield* labelMembers(labelled[at], hasCaptions);
        yield [`${labelled[at].key}.json`, lines[at]];
      }
    } finally {
      earlier?.close();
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

function takeFile(path: string): Buffer {
  const bytes = readFileSync(path);
  unlinkSync(path);
  return bytes;
}
