import { statSync } from "node:fs";
import { resolve } from "node:path";
import { matchesStamp, type Stamp, stampOf } from "../../basics/stamp.ts";
import type { Acquired, Source } from "../source.ts";

/** A class, since a listing can hold a million. */
export class LocalSource implements Source {
  constructor(
    private readonly root: string,
    readonly id: string,
    readonly realPath: string,
    readonly siblings: readonly string[],
    readonly name = id,
  ) {}

  async acquire(known: Stamp | undefined): Promise<Acquired | "unchanged"> {
    const stats = statSync(this.realPath);
    if (known && matchesStamp(stats, known)) return "unchanged";
    return { path: resolve(this.root, this.id), stamp: stampOf(stats), release() {} };
  }
}
