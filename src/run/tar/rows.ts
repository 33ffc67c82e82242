/** Cuts a batch into shards of consecutive rows. */
import type { Settings } from "../../options/settings.ts";
import type { Batch, Source } from "../../sources/source.ts";

export class Rows {
  /** In the order of their names, if the input is folders or files and not a list. */
  readonly folder?: Source[];
  /** How many have been read, those of other machines included. */
  private count = 0;
  private readonly size: number;

  constructor(
    private readonly batch: Batch,
    private readonly settings: Settings,
  ) {
    this.size = settings.tar as number;
    if (settings.fromList || !Array.isArray(batch.sources)) return;
    // Systems differ in the order of a listing, and in a name's Unicode form.
    const named = batch.sources.map((source) => ({ source, name: source.id.normalize() }));
    this.folder = named.sort((a, b) => (a.name < b.name ? -1 : 1)).map(({ source }) => source);
  }

  /** Once all the rows have been read. */
  get shardCount(): number {
    return Math.ceil(this.count / this.size);
  }

  /** Machines take the shards in turn, which needs no total. */
  isOurs(shard: number): boolean {
    const { index = 1, count = 1 } = this.settings.shard ?? {};
    return shard % count === index - 1;
  }

  /** This machine's rows from a shard on, where they are known in advance. */
  listedFrom(shard: number): Source[] | undefined {
    const sources = this.folder ?? this.batch.sources;
    if (!Array.isArray(sources)) return undefined;
    return sources.filter((_, row) => row >= shard * this.size && this.isOurs(this.shardOf(row)));
  }

  /** This machine's shards. */
  async *[Symbol.asyncIterator](): AsyncGenerator<[shard: number, sources: Source[]]> {
    let sources: Source[] = [];
    for await (const source of this.folder ?? this.batch.sources) {
      const shard = this.shardOf(this.count++);
      if (!this.isOurs(shard) || sources.push(source) < this.size) continue;
      yield [shard, sources];
      sources = [];
    }
    if (sources.length > 0) yield [this.shardCount - 1, sources];
  }

  private shardOf(row: number): number {
    return Math.floor(row / this.size);
  }
}
