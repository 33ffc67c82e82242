/** Cuts an input into shards of consecutive rows. */
import type { Share } from "../../basics/hash.ts";
import type { Input, Source } from "../../sources/source.ts";

export class ShardCutter {
  /** Called for each row that `--shard` assigns to another machine. */
  onOthersRow?: (source: Source) => void;
  /** The number of rows read so far, including those of other machines. */
  private count = 0;

  private constructor(
    private readonly sources: Input["sources"],
    /** For a folder input: all its sources, sorted by name. It is undefined for a list. */
    readonly folder: Source[] | undefined,
    private readonly size: number,
    private readonly share: Share = { index: 1, count: 1 },
  ) {}

  static async of({ sources, isList }: Input, size: number, share?: Share): Promise<ShardCutter> {
    if (isList) return new ShardCutter(sources, undefined, size, share);
    // Sources are sorted by their normalised names, so that every operating system makes the same
    // shards.
    const named: [string, Source][] = [];
    for await (const source of sources) named.push([source.id.normalize(), source]);
    const folder = named.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
    return new ShardCutter(folder, folder, size, share);
  }

  /** The number of shards on all machines. It is final only after every row has been read. */
  get shardCount(): number {
    return Math.ceil(this.count / this.size);
  }

  /**
   * Whether this machine makes the shard with this number. Shards are dealt out to the machines in
   * turn, so no machine has to know the total number of shards.
   */
  isOurs(shard: number): boolean {
    return shard % this.share.count === this.share.index - 1;
  }

  /**
   * Returns this machine's sources, starting at the shard numbered `shard`. Returns undefined if
   * the sources are streamed, and so are not known in advance.
   */
  listedFrom(shard: number): Source[] | undefined {
    const { sources } = this;
    if (!Array.isArray(sources)) return undefined;
    return sources.filter((_, row) => row >= shard * this.size && this.isOurs(this.shardOf(row)));
  }

  /** Yields the number and the sources of each shard that this machine makes. */
  async *[Symbol.asyncIterator](): AsyncGenerator<[shard: number, sources: Source[]]> {
    let sources: Source[] = [];
    for await (const source of this.sources) {
      const shard = this.shardOf(this.count++);
      if (!this.isOurs(shard)) this.onOthersRow?.(source);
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
