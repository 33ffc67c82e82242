/**
 * A shard loses a picture only with `--prune`. One that would give any up, or take any in, waits in the scratch
 * folder until every row has been seen, when it is known whether they have only moved to another.
 */
import { groupBy } from "../../basics/collections.ts";
import { type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { SCHEME } from "../../basics/paths.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Store } from "../../store/store.ts";
import { unsuccessful } from "../results.ts";
import { Archive, type Member } from "./archive.ts";
import type { InputRelation } from "./inputs.ts";
import type { ShardOrigin } from "./origin.ts";
import { type Packed, ShardFiles } from "./shard-files.ts";
import type { ShardLine } from "./table.ts";

const OF_ANOTHER_INPUT = "of another input";
export const USE_INPUT_ID =
  "If the two inputs are really one, also give every run the same --input-id";

export const departuresFrom = (lines: ShardLine[], input: InputRelation): Departure[] =>
  lines.map(({ source, sha256 }) => ({ source, sha256, input }));

/** A picture that is leaving its shard. */
export interface Departure {
  source: string;
  sha256?: string;
  /** How this run's input relates to the one that the picture came from. */
  input: InputRelation;
}

export interface Waiting {
  files: ShardFiles;
  origin: ShardOrigin;
  /** A dry run packs nothing. */
  packed?: Packed;
  /** The keys of the samples that have come from other shards. */
  arrivals: string[];
  /** As JSON, which takes a fraction of the memory. */
  results: string;
}

export interface MoveOptions {
  prune: boolean;
  force: boolean;
  /** Why a source that has no row here may still be wanted. */
  reasonToKeep(source: string): string | undefined;
}

export class Moves {
  /** The earlier inputs that have a picture of one of this run's sources, unchanged. */
  readonly confirmed = new Set<string>();
  /** The source hashes of the new rows in waiting shards. A picture that has one was only renamed. */
  readonly newRows = new Set<string | undefined>();
  /** Set if a shard may be another list's. It is thrown only if pictures would then be lost. */
  otherList?: ThumbsError;
  private readonly waiting: Waiting[] = [];
  private readonly departures: Departure[] = [];
  /** For the rows that had a picture: the source's hash if they have one again, or else why not. */
  private readonly fates = new Map<string, string | undefined | Failure>();

  constructor(
    private readonly store: Store,
    private readonly options: MoveOptions,
  ) {}

  hold(shard: Waiting): void {
    this.waiting.push(shard);
  }

  noteDepartures(departures: Departure[]): void {
    for (const departure of departures) this.departures.push(departure);
  }

  /** Call it only when the row's shard is in place, or is waiting. */
  noteFate(source: string, fate: string | undefined | Failure): void {
    if (typeof this.fates.get(source) !== "string") this.fates.set(source, fate);
  }

  /** Why the waiting shards have to stay as they were, if they do. */
  refusal(): Failure | undefined {
    const losses = this.departures.flatMap((departure) => this.lossOf(departure) ?? []);
    const { prune, force } = this.options;
    const needsForce = losses.some((loss) => loss.needsForce);
    if (losses.length === 0 || (prune && (force || !needsForce))) return undefined;
    if (this.otherList && needsForce) throw this.otherList;
    const reasons = [...groupBy(losses, ({ why }) => why)].map(
      ([why, all]) => `${all.length} ${why}`,
    );
    const what = losses.length === 1 ? "1 picture" : `${losses.length} pictures`;
    const flags = needsForce ? "--prune with --force" : "--prune";
    const advice = losses.some(({ why }) => why === OF_ANOTHER_INPUT) ? `. ${USE_INPUT_ID}` : "";
    const message = `the shards would lose ${what} (${reasons.join(", ")}), so the shards concerned were left as they were; ${flags} lets the pictures go${advice}`;
    return { code: "PRUNE_REFUSED", message };
  }

  /** The results of the waiting shards, when the run has been stopped. */
  *abandon(): Generator<FileResult> {
    for (const { results } of this.waiting)
      for (const result of JSON.parse(results) as FileResult[])
        yield result.status === "done" ? cancelled(result.source) : result;
  }

  /** Puts the waiting shards in place, unless there is a `refusal`. `spare` is an unused number. */
  async *settle(refusal: Failure | undefined, spare: number): AsyncGenerator<FileResult> {
    let failure = refusal;
    const fail = (error: unknown): undefined => {
      failure = toFailure(error, "WRITE_FAILED");
    };
    const packed = this.waiting
      .sort((a, b) => a.files.number - b.files.number)
      .filter((one) => one.packed);
    const bridge = failure ? undefined : await this.bridge(packed, spare).catch(fail);
    for (const { files, origin, packed, results } of this.waiting.splice(0)) {
      if (packed && !failure) await files.put(origin, packed).catch(fail);
      const error = failure && (failure === refusal ? keptBack(files.name) : failure);
      for (const result of JSON.parse(results) as FileResult[]) {
        const { source, status, columns } = result;
        yield error && status === "done"
          ? { ...unsuccessful(source, error), ...(columns && { columns }) }
          : result;
      }
    }
    if (!failure) await bridge?.remove();
    else if (failure !== refusal) throw new ThumbsError(failure.code, failure.message);
  }

  private lossOf({
    source,
    sha256,
    input,
  }: Departure): { why: string; needsForce: boolean } | undefined {
    const [fate, kinship] = [this.fates.get(source), input.of(source)];
    // A URL names its picture in any input.
    const isOwn =
      kinship === "same" ||
      (kinship === "same place" && this.confirmed.has(input.key)) ||
      (SCHEME.test(source) && this.fates.has(source));
    if (sha256 && this.newRows.has(sha256)) return undefined;
    const hasPicture = this.fates.has(source) && typeof fate !== "object";
    if (hasPicture && (isOwn || fate === sha256)) return undefined;
    if (!isOwn) return { why: OF_ANOTHER_INPUT, needsForce: true };
    if (typeof fate === "object")
      return { why: `now ${fate.code}`, needsForce: fate.transient === true };
    const reason = this.options.reasonToKeep(source);
    return { why: reason ?? "no longer in the input", needsForce: reason !== undefined };
  }

  /** Shards are replaced one by one. Meanwhile a spare one holds the pictures that pass between them. */
  private async bridge(shards: Waiting[], number: number): Promise<ShardFiles | undefined> {
    const reached = shards.filter(({ arrivals }) => arrivals.length > 0);
    if (this.departures.length === 0 || shards.length < 2 || reached.length === 0) return undefined;
    const lines: string[] = [];
    async function* members(): AsyncGenerator<Member> {
      for (const { packed, arrivals } of reached) {
        const archive = new Archive((packed as Packed).tar.path);
        const keys = new Set(arrivals);
        for (const name of archive.names.filter((one) => keys.has(one.split(".")[0]))) {
          if (name.endsWith(".json")) lines.push(`${archive.read(name)}`);
          yield [name, archive.read(name)];
        }
        archive.close();
      }
    }
    const files = new ShardFiles(this.store, number);
    const origin = {
      ...reached[0].origin,
      stamps: undefined,
      decoders: [...new Set(reached.flatMap((one) => one.origin.decoders))],
      outdated: reached.flatMap((one) => one.origin.outdated ?? []),
    };
    await files.put(origin, await files.pack(lines, members()));
    return files;
  }
}

const keptBack = (name: string): Failure => ({
  code: "OUTPUT_EXISTS",
  message: `${name} was left as it was, so that no picture is lost`,
});
