/**
 * Makes sure that the shards lose a picture only with `--prune`. A new shard that drops pictures,
 * or takes pictures from another shard, waits in the scratch folder until every row has been seen.
 * Only then is it known whether those pictures are lost or have merely moved.
 */
import { groupBy } from "../../basics/collections.ts";
import { type Failure, ThumbsError, toFailure } from "../../basics/errors.ts";
import { SCHEME } from "../../basics/paths.ts";
import { cancelled, type FileResult } from "../../report/results.ts";
import type { Store } from "../../store/store.ts";
import { unsuccessful } from "../results.ts";
import { Archive, type TarMember } from "./archive.ts";
import type { InputRelation } from "./inputs.ts";
import type { ShardOrigin } from "./origin.ts";
import { type PackedShard, ShardFiles } from "./shard-files.ts";
import type { ShardLine } from "./table.ts";

const OF_ANOTHER_INPUT = "of another input";
export const USE_INPUT_ID =
  "If the two inputs are really one, also give every run the same --input-id";

export const departuresFrom = (lines: ShardLine[], input: InputRelation): Departure[] =>
  lines.map(({ source, sha256 }) => ({ source, sha256, input }));

/** A picture that a stored shard has, and that its new version will not have. */
export interface Departure {
  source: string;
  sha256?: string;
  /** Tells whether the picture came from the same input as this run's. */
  input: InputRelation;
}

export interface WaitingShard {
  files: ShardFiles;
  origin: ShardOrigin;
  /** The new shard's temporary files. A dry run has none. */
  packed?: PackedShard;
  /** The keys of the samples that have come from other shards. */
  arrivals: string[];
  /** The rows' results as JSON text, which takes far less memory than the objects. */
  results: string;
}

export interface MoveOptions {
  prune: boolean;
  force: boolean;
  /**
   * Takes a source that is missing from this run's rows. Returns a reason to keep its picture if
   * the source may still exist, for example on an unmounted disk.
   */
  reasonToKeep(source: string): string | undefined;
}

export class Moves {
  /**
   * Identifies, by `InputRelation.key`, the inputs of earlier runs that are known to be the same as
   * this run's input. An earlier input is added once one of its sources is seen again in this run,
   * with the same content.
   */
  readonly confirmed = new Set<string>();
  /**
   * The SHA-256 hashes of the sources added to waiting shards. A picture dropped from a shard is
   * not lost if its source's hash is here, because the source was only renamed.
   */
  readonly newRows = new Set<string | undefined>();
  /**
   * Set if the stored shards may have been made from a different list than this run's. `refusal`
   * throws this error only if pictures would be lost.
   */
  otherList?: ThumbsError;
  private readonly waiting: WaitingShard[] = [];
  private readonly departures: Departure[] = [];
  /**
   * What happened in this run to each source that had a picture before. The value is the source's
   * SHA-256 if the source has a picture again, or else its failure.
   */
  private readonly fates = new Map<string, string | undefined | Failure>();

  constructor(
    private readonly store: Store,
    private readonly options: MoveOptions,
  ) {}

  hold(shard: WaitingShard): void {
    this.waiting.push(shard);
  }

  noteDepartures(departures: Departure[]): void {
    for (const departure of departures) this.departures.push(departure);
  }

  /**
   * Records what happened to a source that had a picture before this run (see `fates`). Call this
   * method only after the source's shard has been passed to `hold`.
   */
  noteFate(source: string, fate: string | undefined | Failure): void {
    if (typeof this.fates.get(source) !== "string") this.fates.set(source, fate);
  }

  /**
   * Returns the error to report if the waiting shards would lose pictures and the user did not pass
   * the flags that allow it: `--prune`, and for some losses `--force` too.
   */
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
    const message = `the shards would lose ${what} (${reasons.join(", ")}), so those shards were not changed; pass ${flags} to remove the pictures${advice}`;
    return { code: "PRUNE_REFUSED", message };
  }

  /**
   * Yields the results of the waiting shards when the run was stopped early. Those shards are never
   * written, so each "done" result becomes "cancelled".
   */
  *abandon(): Generator<FileResult> {
    for (const { results } of this.waiting)
      for (const result of JSON.parse(results) as FileResult[])
        yield result.status === "done" ? cancelled(result.source) : result;
  }

  /**
   * Writes the waiting shards, unless there is a `refusal`, and yields their results. `spare` is an
   * unused shard number, for the temporary shard that `bridge` writes.
   */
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
    // Decide whether the stored picture belongs to this run's input. It does if the run that made
    // it had the same input, or if this run lists the picture's URL. An earlier input that only has
    // the same path as this run's input must also be in `confirmed`.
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

  /**
   * Writes a temporary extra shard with the pictures that move between shards. Shards are replaced
   * one at a time, so without this extra copy a killed run could leave a picture in neither its old
   * shard nor its new one.
   */
  private async bridge(shards: WaitingShard[], number: number): Promise<ShardFiles | undefined> {
    const reached = shards.filter(({ arrivals }) => arrivals.length > 0);
    if (this.departures.length === 0 || shards.length < 2 || reached.length === 0) return undefined;
    const lines: string[] = [];
    async function* members(): AsyncGenerator<TarMember> {
      for (const { packed, arrivals } of reached) {
        const archive = new Archive((packed as PackedShard).tar.path);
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
  message: `${name} was not changed, because the shards would have lost pictures; the error at the end of the run says what to pass`,
});
