/**
 * The manifest and the gallery carry a hash of their own text. So thumbs knows its own unedited
 * work even where the journal is missing, as when the file is checked in and `.thumbs/` is not.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { move } from "../basics/move.ts";
import { BLANK_SEAL } from "../basics/paths.ts";
import { look } from "./folder.ts";
import { mayReplace } from "./inspect.ts";
import type { Store } from "./store.ts";

const SEAL = /thumbs [0-9a-f]{16}/;

const seal = (text: string): string => text.replace(BLANK_SEAL, `thumbs ${shortHash(text)}`);

/** Gives the file's present text, if any. Throws if it is not thumbs' to replace. */
export function checkReplaceable(store: Store, name: string): string | undefined {
  const path = store.folder.pathOf(name);
  const stats = look(path);
  if (!stats) return undefined;
  const text = stats.isFile() ? readFileSync(path, "utf8").replaceAll("\r\n", "\n") : undefined;
  const isSealed = text !== undefined && SEAL.test(text);
  const isOurs = text === "" || (isSealed && seal(text.replace(SEAL, BLANK_SEAL)) === text);
  const foreign = stats.isDirectory() ? "folder" : isSealed ? "edited output" : "unknown file";
  const found = isOurs ? "our output" : foreign;
  mayReplace(name, { found, isAmongOriginals: store.isInPlace, force: store.force });
  return text;
}

/** `text` holds BLANK_SEAL. An unchanged file is left alone, so that watchers stay quiet. */
export function writeSealed(store: Store, name: string, text: string): void {
  const sealed = seal(text);
  try {
    if (checkReplaceable(store, name) === sealed) return;
    const temporary = join(store.scratchPath, name);
    writeFileSync(temporary, sealed);
    move(temporary, store.folder.pathOf(name));
  } catch (error) {
    throw writeError(error, name);
  }
}
