/** A shard on disk: its tar, its table, and the one journal note that describes the pair. */
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeError } from "../../basics/errors.ts";
import { move } from "../../basics/move.ts";
import { look } from "../folder.ts";
import { mayReplace } from "../inspect.ts";
import { sha256, sha256OfFile } from "../sha256.ts";
import type { Store } from "../store.ts";
import { type Found, verdict } from "../verdict.ts";
import { type Member, writeArchive } from "./archive.ts";

/** What a shard was made from, besides the rows that its table lists. All but one are hashes. */
export interface Origin {
  input: string;
  options: string;
  /** Of its local files' stamps, unless one could not be trusted. */
  stamps?: string;
  decoders: string[];
}

interface Written {
  bytes: number;
  mtime: number;
  hash: string;
}

/** In the order they are put in place: where there is a tar, there is its table. */
const PARTS = ["jsonl", "tar"] as const;
type Part = (typeof PARTS)[number];
type Version = Origin & Record<Part, Written>;

/** The latest first. An interrupted run may have left the files of any. */
const MAX_VERSIONS = 3;
const NUMBER_DIGITS = 5;

/** The shards that the journal knows, by number. */
export const recordedShards = (store: Store): Map<number, string | undefined> =>
  new Map(
    store.journal.notesOn("shard").map(({ key, value }) => [Number.parseInt(key, 10), value]),
  );

export class ShardFiles {
  readonly name: string;
  private readonly versions: Version[];
  private readonly hashes = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly number: number,
    note: string | undefined,
  ) {
    this.name = this.nameOf("tar");
    this.versions = JSON.parse(note ?? "[]");
  }

  pathOf(part: Part): string {
    return this.store.folder.pathOf(this.nameOf(part));
  }

  /** The pair, if both are still as thumbs left them. */
  async intact(): Promise<{ origin: Origin; table: string } | undefined> {
    if (this.versions.length === 0) return undefined;
    const [table, tar] = [await this.hashOf("jsonl"), await this.hashOf("tar")];
    const origin = this.versions.find((one) => one.jsonl.hash === table && one.tar.hash === tar);
    return origin && { origin, table: readFileSync(this.pathOf("jsonl"), "utf8") };
  }

  /**
   * Throws before any work if the shard could not be put in place. Files that may yet turn out to
   * be its own bytes, or the start of them, are judged when it has been made.
   */
  async checkReplaceable(tableStart: string, isOfOtherInput: boolean): Promise<void> {
    const [latest] = this.versions;
    const mayBeCopy = !latest && (await this.startsWith("jsonl", tableStart));
    for (const part of PARTS) {
      const stats = look(this.pathOf(part));
      const found = await this.inspect(part);
      const mayBeCutOff = stats?.isFile() && stats.size < (latest?.[part].bytes ?? 1);
      if (found !== "our output" && (mayBeCopy || mayBeCutOff)) continue;
      this.mayReplace(part, found, isOfOtherInput);
    }
  }

  async commit(origin: Origin, table: string, members: AsyncIterable<Member>): Promise<void> {
    const temporary = (): string => join(this.store.scratchPath, randomUUID());
    const from = { jsonl: temporary(), tar: temporary() };
    try {
      writeFileSync(from.jsonl, table);
      const hashes = { jsonl: sha256(table), tar: await writeArchive(from.tar, members) };
      const moving: Part[] = [];
      for (const part of PARTS) {
        const found = await this.inspect(part, { path: from[part], hash: hashes[part] });
        if (this.mayReplace(part, found) === "allow") moving.push(part);
      }
      const written = (part: Part): Written =>
        writtenAs(moving.includes(part) ? from[part] : this.pathOf(part), hashes[part]);
      // Recorded first: after a kill at any point, whatever is under the two names is still ours.
      this.record({ ...origin, jsonl: written("jsonl"), tar: written("tar") });
      for (const part of moving) move(from[part], this.pathOf(part));
    } catch (error) {
      throw writeError(error, this.name);
    } finally {
      for (const part of PARTS) rmSync(from[part], { force: true });
    }
  }

  /** Records what has been learnt about an intact pair that stays as it is. */
  async amend(origin: Origin): Promise<void> {
    const written = async (part: Part): Promise<Written> =>
      writtenAs(this.pathOf(part), await this.hashOf(part));
    this.record({ ...origin, jsonl: await written("jsonl"), tar: await written("tar") });
  }

  /** The names of the files that pruning may remove, the tar first. */
  async prunable(ownInputs: Set<string>): Promise<string[]> {
    const isOfOtherInput = !ownInputs.has(this.versions[0].input);
    const names: string[] = [];
    for (const part of PARTS) {
      const found = await this.inspect(part);
      if (verdict("prune", { found, isOfOtherInput }) === "allow") names.unshift(this.nameOf(part));
    }
    return names;
  }

  private nameOf(part: Part): string {
    return `${String(this.number).padStart(NUMBER_DIGITS, "0")}.${part}`;
  }

  private record(version: Version): void {
    const others = this.versions.filter(
      ({ tar, jsonl }) => tar.hash !== version.tar.hash || jsonl.hash !== version.jsonl.hash,
    );
    const versions = [version, ...others].slice(0, MAX_VERSIONS);
    this.store.journal.note("shard", this.name, JSON.stringify(versions));
  }

  private mayReplace(part: Part, found: Found, isOfOtherInput = false): "allow" | "adopt" {
    const { force, isInPlace: isAmongOriginals } = this.store;
    return mayReplace(this.nameOf(part), { found, force, isOfOtherInput, isAmongOriginals });
  }

  private async inspect(part: Part, replacement?: { path: string; hash: string }): Promise<Found> {
    const stats = look(this.pathOf(part));
    if (!stats) return "nothing";
    if (stats.isDirectory()) return "folder";
    const hash = await this.hashOf(part);
    if (hash === replacement?.hash) return "same bytes";
    if (this.versions.some((version) => version[part].hash === hash)) return "our output";
    if (replacement && hash === (await sha256OfFile(replacement.path, stats.size)))
      return "cut-off copy";
    return this.versions.length > 0 ? "edited output" : "unknown file";
  }

  private async startsWith(part: Part, text: string): Promise<boolean> {
    const path = this.pathOf(part);
    if (!look(path)?.isFile()) return false;
    return sha256(text) === (await sha256OfFile(path, Buffer.byteLength(text)));
  }

  /** Empty if it is not a file. It is read only if its size and time are new. */
  private async hashOf(part: Part): Promise<string> {
    const stats = look(this.pathOf(part));
    if (!stats?.isFile()) return "";
    const known = this.versions.find((version) => isAsWritten(stats, version[part]));
    if (known) return known[part].hash;
    const stamp = `${part} ${stats.size} ${stats.mtimeMs}`;
    const hash = this.hashes.get(stamp) ?? (await sha256OfFile(this.pathOf(part), stats.size));
    this.hashes.set(stamp, hash);
    return hash;
  }
}

const isAsWritten = ({ size, mtimeMs }: Stats, { bytes, mtime }: Written): boolean =>
  size === bytes && mtimeMs === mtime;

function writtenAs(path: string, hash: string): Written {
  const { size, mtimeMs } = statSync(path);
  return { bytes: size, mtime: mtimeMs, hash };
}
