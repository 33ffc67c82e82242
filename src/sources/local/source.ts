import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isSameStamp, type Stamp, stampOf } from "../../basics/stamp.ts";
import type { Acquired, Source } from "../source.ts";

/** A class, since a listing can hold a million. */
export class LocalSource implements Source {
  constructor(
    readonly root: string | undefined,
    readonly id: string,
    readonly realPath: string,
    readonly siblings: readonly string[],
    readonly sidecar: string | undefined,
    readonly name = id,
  ) {}

  async acquire(known: Stamp | undefined): Promise<Acquired | "unchanged"> {
    const stamp = stampOf(statSync(this.realPath));
    if (known && isSameStamp(known, stamp)) return "unchanged";
    const path = this.root ? resolve(this.root, this.id) : this.realPath;
    return { path, stamp, release() {} };
  }
}
