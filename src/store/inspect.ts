/** Looks at what lies under an output's name, for the verdict. */
import { readFileSync, type Stats } from "node:fs";
import { ThumbsError } from "../basics/errors.ts";
import { hashOfOutput } from "./folder.ts";
import { isOwnWork } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { type Facts, type Found, verdict } from "./verdict.ts";

/** A file that waits to take the name. */
export interface Replacement {
  path: string;
  bytes: number;
  hash: string;
}

export function inspect(
  path: string,
  stats: Stats | undefined,
  entry: Entry | undefined,
  replacement?: Replacement,
): Found {
  if (!stats) return "nothing";
  if (stats.isDirectory()) return "folder";
  const hash = hashOfOutput(path, stats);
  if (hash === replacement?.hash) return "same bytes";
  if (isOwnWork(entry, hash)) return "our output";
  if (replacement && stats.isFile() && stats.size < replacement.bytes) {
    const start = readFileSync(replacement.path).subarray(0, stats.size);
    if (start.equals(readFileSync(path))) return "cut-off copy";
  }
  return entry ? "edited output" : "unknown file";
}

/** The verdict on replacing a file, with a refusal thrown. */
export function mayReplace(name: string, facts: Facts): "allow" | "adopt" {
  const answer = verdict("replace", facts);
  if (typeof answer === "string") return answer;
  throw new ThumbsError(answer.code, `${name} ${answer.message}`);
}
