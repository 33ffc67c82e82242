/** What a shard that is already on disk can give to the rows that it is now to hold. */
import { shortHash } from "../../basics/hash.ts";
import type { Source } from "../../sources/source.ts";
import { look } from "../../store/folder.ts";
import type { Line } from "../../store/tar/table.ts";

export class EarlierTable {
  readonly texts: string[];
  private readonly lines: Line[];
  private bySource?: Map<string, Line>;

  constructor(table: string) {
    this.texts = table.split("\n").slice(0, -1);
    this.lines = this.texts.map((text) => JSON.parse(text));
  }

  get hasPictures(): boolean {
    return this.lines.some(({ status }) => status === "done");
  }

  /** A row keeps its picture when others are put in before it, or taken out. */
  lineOf({ id }: Source, position: number): Line | undefined {
    if (this.lines[position]?.source === id) return this.lines[position];
    this.bySource ??= new Map(this.lines.toReversed().map((line) => [line.source, line]));
    return this.bySource.get(id);
  }

  /** Whether it has one of these sources: a URL, or a file of the same name and size. */
  overlaps(sources: Source[]): boolean {
    return sources.some((source, position) => {
      const line = source.problem ? undefined : this.lineOf(source, position);
      return line && (!source.realPath || look(source.realPath)?.size === line.original_bytes);
    });
  }
}

/** One hash for the stamps of all the local files, or nothing if one cannot be trusted. */
export async function stampsOf(sources: Source[], scratch: string): Promise<string | undefined> {
  const stamps: string[] = [];
  for (const source of sources) {
    if (!source.realPath || source.problem) continue;
    const file = await source.acquire(undefined, scratch).catch(() => undefined);
    if (typeof file !== "object" || file.stamp.mtime === -1) return undefined;
    stamps.push(source.id, JSON.stringify(file.stamp));
  }
  return shortHash(stamps.join("\0"));
}

/** One hash for the stamps of the XMP sidecars. It is empty if there are none. */
export function sidecarsOf(sources: Source[]): string {
  const stats = sources.flatMap(({ sidecar }) => (sidecar && look(sidecar)) || []);
  return stats.length > 0
    ? shortHash(stats.map(({ size, mtimeMs }) => [size, mtimeMs]).join())
    : "";
}
