/** A shard in hand: its rows are made in any order, and packed in theirs. */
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
import type { Archive, Member } from "./archive.ts";
import type { Holdings } from "./holdings.ts";
import { type Labels, labelMembers } from "./labels.ts";
import { type Departure, departuresFrom, inputOf, type Moves } from "./moves.ts";
import type { Origin, Origins } from "./origin.ts";
import { Row, type RowContext, type Sample } from "./row.ts";
import { type Contents, ShardFiles } from "./shard-files.ts";
import { keyOf, type Line, startOfLine } from "./table.ts";
import { trustIn } from "./trust.ts";

/** What the shards of a pass share. */
export interface DataSet {
  store: Store;
  options: { tar: number; force: boolean; dryRun: boolean; dedupe: boolean; minSize?: number };
  recipe: Recipe;
  /** Of the pictures. */
  extension: string;
  isFolder: boolean;
  /** Classes are numbered anew, so the shards change together or not at all. */
  hasNewClasses: boolean;
  labels: Labels;
  origins: Origins;
  holdings: Holdings;
  moves: Moves;
  onFinished(shard: Shard): void;
}

export class Shard {
  readonly rows: Row[];
  private readonly files: ShardFiles;
  private readonly origin: Origin;
  private earlier?: Contents;
  private unmade: number;

  constructor(
    private readonly set: DataSet,
    number: number,
    sources: Source[],
  ) {
    const { store, options, recipe, isFolder } = set;
    const take: RowContext["take"] = (row, ending) => this.take(row, ending);
    const context = { recipe, scratch: store.scratch, dryRun: options.dryRun, take };
    this.rows = sources.map(
      (source, at) => new Row(context, source, number * options.tar + at, isFolder),
    );
    this.files = new ShardFiles(store, number);
    this.origin = set.origins.of(sources);
    this.unmade = sources.length;
  }

  /** Looks at what is stored. Gives why the shard cannot be written; another input's stops the run. */
  async open(): Promise<Failure | undefined> {
    const { files, rows } = this;
    const { labels, holdings } = this.set;
    try {
      this.earlier = await files.contents();
      await files.checkReplaceable(startOfLine(labels.of(rows[0])));
    } catch (error) {
      return toFailure(error, "WRITE_FAILED");
    }
    this.refuseOtherInput();
    const { table, origin } = this.earlier ?? {};
    const missed = rows.flatMap(({ source }) => (table?.lineOf(source.id) ? [] : source.id));
    const elsewhere = await holdings.find(missed, files.number);
    const outdated = new Map<Origin, Set<string>>();
    for (const row of rows) {
      const line = table?.lineOf(row.source.id);
      const held = line && origin ? { line, origin } : elsewhere.get(row.source.id);
      if (!held) continue;
      const keys = remembered(outdated, held.origin, (one) => new Set(one.outdated));
      row.held = {
        ...held,
        ...trustIn(held, row.source, {
          ...this.set.options,
          now: this.origin,
          origins: this.set.origins,
          isOutdated: keys.has(held.line.key),
        }),
      };
    }
    return undefined;
  }

  /** One slot that fails all its rows, with no work. */
  refusing(failure: Failure): Slot {
    const [{ source, row }] = this.rows;
    const end = async (): Promise<Ending> => ({ kind: "cancelled" });
    const accept = async (): Promise<FileResult[]> => {
      this.set.onFinished(this);
      return this.abandon(failure);
    };
    return { source, row, recall: end, stale: end, accept };
  }

  /** The results of a shard that is not written. */
  abandon(failure?: Failure): FileResult[] {
    return this.rows
      .filter(({ isReported }) => !isReported)
      .map(({ source }) =>
        withColumns(failure ? unsuccessful(source.id, failure) : cancelled(source.id), source),
      );
  }

  /** Another input may take a shard over only if it has all of that shard's samples. */
  private refuseOtherInput(): void {
    const { earlier, set } = this;
    if (!earlier || set.options.force || set.origins.kinshipOf(earlier.origin) !== "other") return;
    const sampleOf = ({ source, caption }: Pick<Line, "source" | "caption">): string =>
      JSON.stringify([source, set.isFolder || caption]);
    const samples = new Set(this.rows.map((row) => sampleOf(set.labels.of(row))));
    if (earlier.table.pictures.every((line) => samples.has(sampleOf(line)))) return;
    const message = `${this.files.name} has samples of another input, or of one that came through a pipe; use another output folder, or --force if it is this one`;
    throw new ThumbsError("NAME_COLLISION", message);
  }

  private async take(row: Row, ending: Ending): Promise<FileResult[]> {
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
    for (const [at, { source, held }] of rows.entries()) {
      const { outcome, error } = samples[at];
      if (waits && !held && outcome.status === "done") moves.newRows.add(outcome.sha256);
      if (held?.line.status !== "done") continue;
      if (!error && outcome.sha256 === held.line.sha256) moves.confirmed.add(inputOf(held.origin));
      if (waits) moves.noteFate(source.id, outcome.status === "done" ? outcome.sha256 : error);
    }
    return waits ? [] : results;
  }

  /** The pictures of the stored shard that its rows do not carry over. */
  private departures(): Departure[] {
    if (!this.earlier) return [];
    const kinship = this.set.origins.kinshipOf(this.earlier.origin);
    const pictures = new Map(
      this.rows.flatMap(({ source, sample }) =>
        sample?.outcome.status === "done" ? [[source.id, sample.outcome.sha256]] : [],
      ),
    );
    const stays = ({ source, sha256 }: Line): boolean =>
      pictures.has(source) && (kinship === "same" || pictures.get(source) === sha256);
    const { table, origin } = this.earlier;
    return departuresFrom(
      table.pictures.filter((line) => !stays(line)),
      origin,
      this.set.origins,
    );
  }

  private originOf(samples: Sample[]): Origin {
    const kept = this.rows.flatMap(({ held, sample }) =>
      held?.isCurrent && !sample?.rendered ? held.origin.decoders : [],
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

  /** Each picture is taken out of the scratch folder, or copied from the earlier tar. */
  private async *members(lines: string[]): AsyncGenerator<Member> {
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
          : (earlier as Archive).read(`${(outcome as Line).key}.${extension}`);
        yield [`${keyOf(row.row)}.${extension}`, picture];
        yield* labelMembers(labels.of(row), lines[at], hasCaptions);
      }
    } finally {
      earlier?.close();
    }
  }
}
