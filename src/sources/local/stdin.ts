import { createWriteStream, fstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { identityFrom } from "../../basics/files.ts";
import { stampOf } from "../../basics/stamp.ts";
import type { Source } from "../source.ts";

/** The source for one picture on standard input. It is copied to a file in the scratch folder. */
export const stdinSource = (signal: AbortSignal): Source => ({
  id: "-",
  name: "-",
  identity: identityFrom(fstatSync(0, { bigint: true })),
  async acquire(_, scratch) {
    const path = join(scratch, "stdin");
    await pipeline(process.stdin, createWriteStream(path), { signal });
    return { path, stamp: stampOf(statSync(path)), release() {} };
  },
});
