/**
 * Reads and writes one stored shard: its .tar, its .jsonl table, and the note that describes both
 * files in the journal (the record of earlier runs).
 */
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
import { Archive, type TarMember, writeArchive } from "./archive.ts";
import type { ShardOrigin } from "./origin.ts";
import { ShardTable } from "./table.ts";

/**
 * The extensions of a shard's two files, in the order in which they are written. The .jsonl table
 * comes first, so that a tar never lacks its table.
 */
const PARTS = ["jsonl", "tar"] as const;
type ShardPart = (typeof PARTS)[number];
type ShardVersion = ShardOrigin & Record<ShardPart, Written>;

/** The temporary files of a shard that has been packed but not yet moved to the output. */
export type PackedShard = Record<ShardPart, Replacement>;

/** What a stored shard holds. */
export interface StoredShard {
  origin: ShardOrigin;
  table: ShardTable;
  /**
   * True if the stored .jsonl matches the tar. Otherwise `table` comes from the tar and lacks the
   * failed rows.
   */
  isWhole: boolean;
}

/**
 * How many versions of each shard the journal remembers. One is not enough, because a killed run
 * can record a new version and still leave the files of an older version in place.
 */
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
  private readonly versions: ShardVersion[];
  /** The stored files that this run has already hashed, so that none is read twice. */
  private readonly seen: Written[] = [];

  constructor(
    private readonly store: Store,
    readonly number: number,
  ) {
    this.name = this.nameOf("tar");
    this.versions = JSON.parse(store.journal.noteOn("shard", this.name) ?? "[]");
  }

  /**
   * Reads the stored shard's table. Returns undefined if the tar is missing or is not one that
   * thumbs wrote.
   */
  async contents(): Promise<StoredShard | undefined> {
    if (this.versions.length === 0) return undefined;
    const [table, tar] = [await this.hashOf("jsonl"), await this.hashOf("tar")];
    const ofTar = this.versions.filter((one) => one.tar.hash === tar);
    const whole = ofTar.find((one) => one.jsonl.hash === table);
    if (whole)
      return {
        origin: whole,
        table: new ShardTable((await this.tableText()).split("\n").slice(0, -1)),
        isWhole: true,
      };
    if (ofTar.length === 0) return undefined;
    const archive = await this.openArchive();
    const texts = archive.names
      .filter((name) => name.endsWith(".json"))
      .map((name) => `${archive.read(name)}`);
    archive.close();
    return { origin: ofTar[0], table: new ShardTable(texts), isWhole: false };
  }

  async openArchive(): Promise<Archive> {
    const { path, release } = await this.store.storage.fetch(this.name, this.store.scratch);
    return new Archive(path, release);
  }

  /**
   * Throws if the shard's stored files may not be replaced. Checking this early avoids rendering
   * pictures that could not be saved. A stored file is let through for now if it may be identical
   * to the new shard, or may be a truncated shard. Such a file is checked later, once the new bytes
   * are known. `tableStart` is the text that the new table will begin with.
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

  async pack(lines: string[], members: AsyncIterable<TarMember>): Promise<PackedShard> {
    const [jsonl, tar] = PARTS.map(() => join(this.store.scratch, randomUUID()));
    const packed = (path: string, hash: string): Replacement => ({
      path,
      hash,
      bytes: statSync(path).size,
    });
    try {
      // The tar is written first, because iterating over `members` can append to `lines`.
      const hash = await writeArchive(tar, members);
      const table = `${lines.join("\n")}\n`;
      writeFileSync(jsonl, table);
      return { jsonl: packed(jsonl, sha256(table)), tar: packed(tar, hash) };
    } catch (error) {
      for (const path of [jsonl, tar]) remove(path);
      throw writeError(error, this.name);
    }
  }

  /**
   * Returns which of the two packed files differ from the stored files, and so must be written.
   * Throws if a stored file may not be replaced.
   */
  async partsToPut(packed: PackedShard): Promise<ShardPart[]> {
    const parts: ShardPart[] = [];
    for (const part of PARTS)
      if ((await this.mayReplace(part, await this.inspect(part, packed[part]))) === "allow")
        parts.push(part);
    return parts;
  }

  async put(origin: ShardOrigin, packed: PackedShard): Promise<void> {
    try {
      const moving = await this.partsToPut(packed);
      const written = (part: ShardPart): Written => {
        const { path, bytes, hash } = packed[part];
        return moving.includes(part)
          ? { bytes, mtime: statSync(path).mtimeMs, hash }
          : this.asStored(part, hash);
      };
      const version = { ...origin, jsonl: written("jsonl"), tar: written("tar") };
      // The journal is written before the files. If this run is killed in between, the next run
      // still recognises both files as written by thumbs.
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

  /** Updates the journal's note on a shard whose files do not change. */
  async amend(origin: ShardOrigin): Promise<void> {
    const written = async (part: ShardPart): Promise<Written> =>
      this.asStored(part, await this.hashOf(part));
    this.record({ ...origin, jsonl: await written("jsonl"), tar: await written("tar") });
  }

  /** Returns the names of the files that `--prune` may remove, with the tar first. */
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

  private nameOf(part: ShardPart): string {
    return `${String(this.number).padStart(NUMBER_DIGITS, "0")}.${part}`;
  }

  private stat(part: ShardPart): Stored | undefined {
    return this.store.storage.stat(this.nameOf(part));
  }

  private tableText(): Promise<string> {
    return withFile(this.store, this.nameOf("jsonl"), (path) => readFileSync(path, "utf8"));
  }

  private asStored(part: ShardPart, hash: string): Written {
    const { bytes, mtime, etag } = this.stat(part) as Stored;
    return { bytes, mtime, etag, hash };
  }

  private record(version: ShardVersion): void {
    const others = this.versions.filter(
      ({ tar, jsonl }) => tar.hash !== version.tar.hash || jsonl.hash !== version.jsonl.hash,
    );
    this.versions.splice(0, this.versions.length, version, ...others.slice(0, MAX_VERSIONS - 1));
    this.store.journal.note("shard", this.name, JSON.stringify(this.versions));
  }

  private mayReplace(part: ShardPart, found: Found): Promise<"allow" | "adopt"> {
    const { guard, options, isInPlace: isAmongOriginals } = this.store;
    return guard.mayReplace(this.nameOf(part), { found, force: options.force, isAmongOriginals });
  }

  private historyOf(part: ShardPart): History {
    const written = this.versions.map((version) => version[part]);
    return { hashes: written.map(({ hash }) => hash), trusted: [...written, ...this.seen] };
  }

  private inspect(part: ShardPart, replacement?: Replacement): Promise<Found> {
    return this.store.guard.inspect(this.nameOf(part), this.historyOf(part), replacement);
  }

  /**
   * Returns a stored file's hash, or "" if the file does not exist. The file is read only if its
   * size or modification time has changed since its hash was recorded.
   */
  private async hashOf(part: ShardPart): Promise<string> {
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
