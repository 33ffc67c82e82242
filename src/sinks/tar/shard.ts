/**
 * Builds one shard. Its rows may finish in any order. When the last row finishes, they are all
 * packed in the order of the input.
 */
import { readFileSync } from "node:fs";
import { remembered } from "../../basics/collections.ts";
import { endsRun, type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Source } from "../../sources/source.ts";
import type { Store } from "../../store/store.ts";
import { unsuccessful, withColumns } from "../results.ts";
import type { Ending, Slot } from "../sink.ts";
import type { Archive, TarMember } from "./archive.ts";
import type { Holdings } from "./holdings.ts";
import { type Labels, labelMembers } from "./labels.ts";
import { type Departure, departuresFrom, type Moves, USE_INPUT_ID } from "./moves.ts";
import type { Origins, ShardOrigin } from "./origin.ts";
import { type RowContext, type Sample, ShardRow } from "./row.ts";
import { ShardFiles, type StoredShard } from "./shard-files.ts";
import { keyOf, type ShardLine, startOfLine } from "./table.ts";
import { type ReuseJudge, reuseJudge } from "./trust.ts";

/** The state that all the shards of a run share. */
export interface DataSet {
  store: Store;
  options: {
    tar: number;
    force: boolean;
    dryRun: boolean;
    dedupe: boolean;
    minSize?: number;
    select?: object;
  };
  recipe: Recipe;
  /** The file extension of the pictures. */
  extension: string;
  isFolder: boolean;
  /**
   * True if the numbers of the class labels have changed since the last run. All shards must then
   * be replaced together, or one number would mean different classes in different shards.
   */
  hasNewClasses: boolean;
  labels: Labels;
  origins: Origins;
  holdings: Holdings;
  moves: Moves;
  onFinished(shard: Shard): void;
}

export class Shard {
  readonly rows: ShardRow[];
  private readonly files: ShardFiles;
  private origin!: ShardOrigin;
  private earlier?: StoredShard;
  private unmade: number;

  constructor(
    private readonly set: DataSet,
    number: number,
    sources: Source[],
  ) {
    const { store, options, recipe, isFolder } = set;
    const take: RowContext["take"] = (row, ending) => this.take(row, ending);
    const { dryRun, select } = options;
    const context = { recipe, scratch: store.scratch, dryRun, select, take };
    this.rows = sources.map(
      (source, at) => new ShardRow(context, source, number * options.tar + at, isFolder),
    );
    this.files = new ShardFiles(store, number);
    this.unmade = sources.length;
  }

  /**
   * Reads the shard that an earlier run stored, and matches the lines of its table to this run's
   * rows. Returns a failure if the stored files may not be replaced. Throws if they belong to
   * another input.
   */
  async open(): Promise<Failure | undefined> {
    const { files, rows } = this;
    const { labels, holdings, origins, options } = this.set;
    try {
      this.earlier = await files.contents();
      await files.checkReplaceable(startOfLine(labels.of(rows[0])));
    } catch (error) {
      return toFailure(error, "WRITE_FAILED");
    }
    const { table, origin } = this.earlier ?? {};
    const sources = rows.map(({ source }) => source);
    this.origin = origins.of(sources, origin);
    const missed = sources.filter(({ id }) => !table?.lineOf(id)).map(({ id }) => id);
    const elsewhere = await holdings.find(missed, files.number);
    this.refuseOtherInput(missed.length < rows.length || elsewhere.size > 0);
    const judges = new Map<ShardOrigin, ReuseJudge>();
    const newJudge = (one: ShardOrigin) => reuseJudge(one, this.origin, origins, options);
    for (const row of rows) {
      const line = table?.lineOf(row.source.id);
      row.held = line && origin ? { line, origin } : elsewhere.get(row.source.id);
      if (row.held)
        row.reuse = remembered(judges, row.held.origin, newJudge)(row.held.line, row.source);
    }
    return undefined;
  }

  /**
   * Returns a single work item (a `Slot`) that the pipeline runs in place of all the shard's rows.
   * It renders nothing, and reports `failure` for every row.
   */
  refusing(failure: Failure): Slot {
    const [{ source, row }] = this.rows;
    const end = async (): Promise<Ending> => ({ kind: "cancelled" });
    const accept = async (): Promise<FileResult[]> => {
      this.set.onFinished(this);
      return this.abandon(failure);
    };
    return { source, row, recall: end, stale: end, accept };
  }

  /**
   * Returns the results for a shard that will not be written. Each row fails with `failure` if that
   * is given, and is reported as cancelled otherwise.
   */
  abandon(failure?: Failure): FileResult[] {
    return this.rows
      .filter(({ isReported }) => !isReported)
      .map(({ source }) =>
        withColumns(failure ? unsuccessful(source.id, failure) : cancelled(source.id), source),
      );
  }

  /**
   * Throws, before any work is done, if this shard would overwrite samples that came from another
   * input. The error is postponed if this run's list has rows in common with the stored shards,
   * since it may be the old list under a new name. A postponed error is saved in `moves.otherList`,
   * and is thrown at the end of the run only if pictures would be lost.
   */
  private refuseOtherInput(hasRowsInCommon: boolean): void {
    const { earlier, set } = this;
    if (!earlier || set.options.force) return;
    const relation = set.origins.relationTo(earlier.origin);
    const foreign = earlier.table.pictures.filter(({ source }) => relation.of(source) === "other");
    if (foreign.length === 0) return;
    const sampleOf = ({ source, caption }: Pick<ShardLine, "source" | "caption">): string =>
      JSON.stringify([source, set.isFolder || caption]);
    const samples = new Set(this.rows.map((row) => sampleOf(set.labels.of(row))));
    if (foreign.every((line) => samples.has(sampleOf(line)))) return;
    const error = new ThumbsError(
      "NAME_COLLISION",
      `${this.files.name} has samples of another input, or of a list that came through a pipe; use another output folder, or pass --prune and --force to replace them. ${USE_INPUT_ID}`,
    );
    if (!relation.mayBeRenamed || !(hasRowsInCommon || set.moves.otherList)) throw error;
    set.moves.otherList ??= error;
  }

  private async take(row: ShardRow, ending: Ending): Promise<FileResult[]> {
    if (ending.kind === "cancelled") return [];
    if (ending.kind === "failed" && endsRun(ending.error)) {
      row.isReported = true;
      return [withColumns(unsuccessful(row.source.id, ending.error), row.source)];
    }
    if (--this.unmade > 0) return [];
    try {
      return await this.finish();
    } finally {
      this.set.onFinished(this);
    }
  }

  private async finish(): Promise<FileResult[]> {
    const { rows, files, earlier } = this;
    const { options, labels, moves } = this.set;
    const samples = rows.map(({ sample }) => sample as Sample);
    const lines = rows.map((row, at) => labels.line(row, samples[at].outcome));
    const isFresh = (at: number): boolean =>
      !samples[at].rendered && earlier?.isWhole === true && lines[at] === earlier.table.texts[at];
    const results = rows.map((row, at) =>
      withColumns(row.result(isFresh(at), files.name, this.set.extension), row.source),
    );
    const isUnchanged =
      lines.length === earlier?.table.texts.length && rows.every((_, at) => isFresh(at));
    const departures = this.departures();
    const arrivals = rows.flatMap(({ held, row }) => (held?.copy ? keyOf(row) : []));
    const waits =
      departures.length + arrivals.length > 0 || (this.set.hasNewClasses && !isUnchanged);
    const origin = this.originOf(samples);
    try {
      const packed =
        options.dryRun || isUnchanged ? undefined : await files.pack(lines, this.members(lines));
      if (waits) {
        if (packed) await files.partsToPut(packed);
        moves.hold({ files, origin, packed, arrivals, results: JSON.stringify(results) });
        moves.noteDepartures(departures);
      } else if (packed) await files.put(origin, packed);
      else if (!options.dryRun) await files.amend(origin);
    } catch (error) {
      const failure = toFailure(error, "WRITE_FAILED");
      return results.map((result, at) =>
        result.error ? result : withColumns(unsuccessful(result.source, failure), rows[at].source),
      );
    } finally {
      const paths = rows.flatMap(({ sample, held }) =>
        [sample?.path ?? [], held?.copy ?? []].flat(),
      );
      for (const path of new Set(paths)) remove(path);
    }
    const unchangedIn = new Set<ShardOrigin>();
    for (const [at, { source, held }] of rows.entries()) {
      const { outcome, error } = samples[at];
      if (waits && !held && outcome.status === "done") moves.newRows.add(outcome.sha256);
      if (held?.line.status !== "done") continue;
      if (!error && outcome.sha256 === held.line.sha256) unchangedIn.add(held.origin);
      if (waits) moves.noteFate(source.id, outcome.status === "done" ? outcome.sha256 : error);
    }
    for (const one of unchangedIn) moves.confirmed.add(this.set.origins.relationTo(one).key);
    return waits ? [] : results;
  }

  /** Returns the stored shard's pictures that the new version will not have. */
  private departures(): Departure[] {
    if (!this.earlier) return [];
    const { table, origin } = this.earlier;
    const relation = this.set.origins.relationTo(origin);
    const pictures = new Map(
      this.rows.flatMap(({ source, sample }) =>
        sample?.outcome.status === "done" ? [[source.id, sample.outcome.sha256]] : [],
      ),
    );
    const stays = ({ source, sha256 }: ShardLine): boolean =>
      pictures.has(source) && (pictures.get(source) === sha256 || relation.of(source) === "same");
    return departuresFrom(
      table.pictures.filter((line) => !stays(line)),
      relation,
    );
  }

  private originOf(samples: Sample[]): ShardOrigin {
    const kept = this.rows.flatMap(({ held, reuse, sample }) =>
      held && reuse?.isCurrent && !sample?.rendered ? held.origin.decoders : [],
    );
    const made = samples.flatMap(({ rendered }) => rendered?.decoder ?? []);
    const outdated = this.rows.flatMap(({ row, sample }) =>
      sample?.error && sample.outcome.status === "done" ? keyOf(row) : [],
    );
    return {
      ...this.origin,
      decoders: [...new Set([...kept, ...made])].sort(),
      outdated: outdated.length > 0 ? outdated : undefined,
    };
  }

  /**
   * Yields the tar's members. A picture comes from its temporary file, or else from the stored tar.
   */
  private async *members(lines: string[]): AsyncGenerator<TarMember> {
    const { labels, extension } = this.set;
    const hasCaptions = this.rows.some((row) => labels.of(row).caption !== undefined);
    let earlier: Archive | undefined;
    try {
      for (const [at, row] of this.rows.entries()) {
        const { outcome, path } = row.sample as Sample;
        if (outcome.status !== "done") continue;
        if (!path) earlier ??= await this.files.openArchive();
        const picture = path
          ? readFileSync(path)
          : (earlier as Archive).read(`${(outcome as ShardLine).key}.${extension}`);
        yield [`${keyOf(row.row)}.${extension}`, picture];
        yield* labelMembers(labels.of(row), lines[at], hasCaptions);
      }
    } finally {
      earlier?.close();
    }
  }
}
