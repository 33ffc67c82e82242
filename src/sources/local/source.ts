import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { tryStat } from "../../basics/files.ts";
import { shortHash } from "../../basics/hash.ts";
import { isSameStamp, type Stamp, stampOf } from "../../basics/stamp.ts";
import type { Acquired, Companion, CompanionKind, Source } from "../source.ts";
import type { Neighbours } from "./neighbours.ts";

const MAX_COMPANION_MEGABYTES = 20;

/**
 * A source that is a file on this machine. It is a class and not an object literal, so that a
 * million sources can share one set of methods.
 */
export class LocalSource implements Source {
  constructor(
    readonly root: string | undefined,
    readonly id: string,
    readonly location: string,
    private readonly neighbours: Neighbours,
    readonly name = id,
  ) {}

  get siblings(): readonly string[] {
    return this.neighbours.media;
  }

  size(): number | undefined {
    return tryStat(this.location)?.size;
  }

  version(): string | undefined {
    const stats = tryStat(this.location);
    const stamp = stats && stampOf(stats);
    return stamp && stamp.mtime !== -1 ? JSON.stringify(stamp) : undefined;
  }

  companion(kind: CompanionKind): Companion | undefined {
    const path = this.neighbours.companionOf(this.name, kind);
    if (path === undefined) return undefined;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) return undefined;
      if (stats.size > MAX_COMPANION_MEGABYTES * 1e6)
        throw new Error(`it is over ${MAX_COMPANION_MEGABYTES} MB`);
      const bytes = readFileSync(path);
      if (kind === "txt" && (!isUtf8(bytes) || bytes.includes(0)))
        throw new Error("it is not UTF-8");
      const text = bytes.toString();
      return { version: text && shortHash(text), text: async () => text };
    } catch (error) {
      const what = kind === "xmp" ? "XMP sidecar" : "caption";
      throw new ThumbsError("UNREADABLE", `cannot read its ${what}: ${reasonOf(error)}`);
    }
  }

  async acquire(known: Stamp | undefined): Promise<Acquired | "unchanged"> {
    const stamp = stampOf(statSync(this.location));
    if (known && isSameStamp(known, stamp)) return "unchanged";
    const path = this.root ? resolve(this.root, this.id) : this.location;
    return { path, stamp, release() {} };
  }
}
