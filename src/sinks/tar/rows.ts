/** Cuts an input into shards of consecutive rows. */
import type { Share } from "../../basics/hash.ts";
import type { Input, Source } from "../../sources/source.ts";

export class Rows {
  /** Is shown each row that is for another machine. */
  onOthersRow?: (source: Source) => void;
  /** How many have been read, those of other machines included. */
  private count = 0;

  private constructor(
    private readonly sources: Input["sources"],
    /** The sources in the order of their names, if the input is not a list. */
    readonly folder: Source[] | undefined,
    private readonly size: number,
    private readonly share: Share = { index: 1, count: 1 },
  ) {}

  static async of({ sources, isList }: Input, size: number, share?: Share): Promise<Rows> {
    if (isList) return new Rows(sources, undefined, size, share);
    // Systems differ in the order of a listing, and in a name's Unicode form.
    const named: [string, Source][] = [];
    for await (const source of sources) named.push([source.id.normalize(), source]);
    const folder = named.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
    return new Rows(folder, folder, size, share);
  }

  /** Once all the rows have been read. */
  get shardCount(): number {
    return Math.ceil(this.count / this.size);
  }

  /** Machines take the shards in turn, which needs no total. */
  isOurs(shard: number): boolean {
    return shard % this.share.count === this.share.index - 1;
  }

  /** This machine's rows from a shard on, where they are known in advance. */
  listedFrom(shard: number): Source[] | undefined {
    const { sources } = this;
    if (!Array.isArray(sources)) return undefined;
    return sources.filter((_, row) => row >= shard * this.size && this.isOurs(this.shardOf(row)));
  }

  /** This machine's shards. */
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
