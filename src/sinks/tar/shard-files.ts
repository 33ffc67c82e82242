/** A shard in its storage: its tar, its table, and the one journal note that describes the pair. */
import { randomUUID } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeError } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import { sha256 } from "../../basics/sha256.ts";
import type { History, Replacement } from "../../store/guard.ts";
import type { Written } from "../../store/journal-format.ts";
import { type Stored, withFile } from "../../store/storage.ts";
import type { Store } from "../../store/store.ts";
import { type Found, verdict } from "../../store/verdict.ts";
import { Archive, type Member, writeArchive } from "./archive.ts";
import type { ShardOrigin } from "./origin.ts";
import { Table } from "./table.ts";

/** In the order they are put in place: where there is a tar, there is its table. */
const PARTS = ["jsonl", "tar"] as const;
type Part = (typeof PARTS)[number];
type Version = ShardOrigin & Record<Part, Written>;

/** A shard in the scratch folder. */
export type Packed = Record<Part, Replacement>;

/** What a stored shard holds. */
export interface Contents {
  origin: ShardOrigin;
  table: Table;
  /** The table beside the tar is its own, and so has the rows without a picture too. */
  isWhole: boolean;
}

/** The latest first. An interrupted run may have left the files of any. */
const MAX_VERSIONS = 3;
const NUMBER_DIGITS = 5;

/** The numbers of the shards that the journal knows, in order. */
export const recordedShards = (store: Store): number[] =>
  store.journal
    .notesOn("shard")
    .map(({ key }) => Number.parseInt(key, 10))
    .sort((a, b) => a - b);

export class ShardFiles {
  readonly name: string;
  private readonly versions: Version[];
  /** The files that have been hashed. */
  private readonly seen: Written[] = [];

  constructor(
    private readonly store: Store,
    readonly number: number,
  ) {
    this.name = this.nameOf("tar");
    this.versions = JSON.parse(store.journal.noteOn("shard", this.name) ?? "[]");
  }

  /** Nothing, unless the tar is as thumbs left it. Without its table, its own members tell. */
  async contents(): Promise<Contents | undefined> {
    if (this.versions.length === 0) return undefined;
    const [table, tar] = [await this.hashOf("jsonl"), await this.hashOf("tar")];
    const ofTar = this.versions.filter((one) => one.tar.hash === tar);
    const whole = ofTar.find((one) => one.jsonl.hash === table);
    if (whole)
      return {
        origin: whole,
        table: new Table((await this.tableText()).split("\n").slice(0, -1)),
        isWhole: true,
      };
    if (ofTar.length === 0) return undefined;
    const archive = await this.openArchive();
    const texts = archive.names
      .filter((name) => name.endsWith(".json"))
      .map((name) => `${archive.read(name)}`);
    archive.close();
    return { origin: ofTar[0], table: new Table(texts), isWhole: false };
  }

  async openArchive(): Promise<Archive> {
    const { path, release } = await this.store.storage.fetch(this.name, this.store.scratch);
    return new Archive(path, release);
  }

  /**
   * Throws before any work if the shard could not be put in place. Files that may yet turn out to
   * be its own bytes, or the start of them, are judged when it has been made.
   */
  async checkReplaceable(tableStart: string): Promise<void> {
    const [latest] = this.versions;
    const mayBeCopy =
      !latest &&
      this.stat("jsonl")?.kind === "file" &&
      (await this.tableText()).startsWith(tableStart);
    for (const part of PARTS) {
      const stored = this.stat(part);
      const found = await this.inspect(part);
      const mayBeCutOff = stored?.kind === "file" && stored.bytes < (latest?.[part].bytes ?? 1);
      if (found === "our output" || !(mayBeCopy || mayBeCutOff)) await this.mayReplace(part, found);
    }
  }

  async pack(lines: string[], members: AsyncIterable<Member>): Promise<Packed> {
    const [jsonl, tar] = PARTS.map(() => join(this.store.scratch, randomUUID()));
    const packed = (path: string, hash: string): Replacement => ({
      path,
      hash,
      bytes: statSync(path).size,
    });
    try {
      // `members` may add to `lines`.
      const hash = await writeArchive(tar, members);
      const table = `${lines.join("\n")}\n`;
      writeFileSync(jsonl, table);
      return { jsonl: packed(jsonl, sha256(table)), tar: packed(tar, hash) };
    } catch (error) {
      for (const path of [jsonl, tar]) remove(path);
      throw writeError(error, this.name);
    }
  }

  /** Gives the parts that differ from what is stored. Throws if one may not be replaced. */
  async partsToPut(packed: Packed): Promise<Part[]> {
    const parts: Part[] = [];
    for (const part of PARTS)
      if ((await this.mayReplace(part, await this.inspect(part, packed[part]))) === "allow")
        parts.push(part);
    return parts;
  }

  async put(origin: ShardOrigin, packed: Packed): Promise<void> {
    try {
      const moving = await this.partsToPut(packed);
      const written = (part: Part): Written => {
        const { path, bytes, hash } = packed[part];
        return moving.includes(part)
          ? { bytes, mtime: statSync(path).mtimeMs, hash }
          : this.asStored(part, hash);
      };
      const version = { ...origin, jsonl: written("jsonl"), tar: written("tar") };
      // Recorded first: after a kill at any point, whatever is under the two names is still ours.
      this.record(version);
      await this.store.journal.flush();
      for (const part of moving)
        Object.assign(
          version[part],
          await this.store.storage.put(this.nameOf(part), packed[part].path, this.stat(part)),
        );
      this.record(version);
    } catch (error) {
      throw writeError(error, this.name);
    } finally {
      for (const part of PARTS) remove(packed[part].path);
    }
  }

  /** Records what has been learnt about a whole pair that stays as it is. */
  async amend(origin: ShardOrigin): Promise<void> {
    const written = async (part: Part): Promise<Written> =>
      this.asStored(part, await this.hashOf(part));
    this.record({ ...origin, jsonl: await written("jsonl"), tar: await written("tar") });
  }

  /** The names of the files that pruning may remove, the tar first. */
  async prunable(): Promise<string[]> {
    const names: string[] = [];
    for (const part of PARTS)
      if (verdict("prune", { found: await this.inspect(part) }) === "allow")
        names.unshift(this.nameOf(part));
    return names;
  }

  async remove(): Promise<void> {
    const { storage } = this.store;
    for (const name of await this.prunable())
      await storage.remove(name, storage.stat(name) as Stored);
  }

  private nameOf(part: Part): string {
    return `${String(this.number).padStart(NUMBER_DIGITS, "0")}.${part}`;
  }

  private stat(part: Part): Stored | undefined {
    return this.store.storage.stat(this.nameOf(part));
  }

  private tableText(): Promise<string> {
    return withFile(this.store, this.nameOf("jsonl"), (path) => readFileSync(path, "utf8"));
  }

  private asStored(part: Part, hash: string): Written {
    const { bytes, mtime, etag } = this.stat(part) as Stored;
    return { bytes, mtime, etag, hash };
  }

  private record(version: Version): void {
    const others = this.versions.filter(
      ({ tar, jsonl }) => tar.hash !== version.tar.hash || jsonl.hash !== version.jsonl.hash,
    );
    this.versions.splice(0, this.versions.length, version, ...others.slice(0, MAX_VERSIONS - 1));
    this.store.journal.note("shard", this.name, JSON.stringify(this.versions));
  }

  private mayReplace(part: Part, found: Found): Promise<"allow" | "adopt"> {
    const { guard, options, isInPlace: isAmongOriginals } = this.store;
    return guard.mayReplace(this.nameOf(part), { found, force: options.force, isAmongOriginals });
  }

  private historyOf(part: Part): History {
    const written = this.versions.map((version) => version[part]);
    return { hashes: written.map(({ hash }) => hash), trusted: [...written, ...this.seen] };
  }

  private inspect(part: Part, replacement?: Replacement): Promise<Found> {
    return this.store.guard.inspect(this.nameOf(part), this.historyOf(part), replacement);
  }

  /** Empty if it is not a file. It is read only if its size and time are new. */
  private async hashOf(part: Part): Promise<string> {
    const stored = this.stat(part);
    if (!stored) return "";
    const hash = await this.store.guard.hashOf(
      this.nameOf(part),
      stored,
      this.historyOf(part).trusted,
    );
    this.seen.push({ ...stored, hash });
    return hash;
  }
}
