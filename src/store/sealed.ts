/**
 * The manifest and the gallery carry a hash of their own text. So thumbs knows its own unedited
 * work even where the journal is missing, as when the file is checked in and `.thumbs/` is not.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { BLANK_SEAL } from "../basics/paths.ts";
import { withFile } from "./storage.ts";
import type { Store } from "./store.ts";
import type { Found } from "./verdict.ts";

const SEAL = /thumbs [0-9a-f]{16}/;

export const seal = (text: string): string => text.replace(BLANK_SEAL, `thumbs ${shortHash(text)}`);

export async function inspectSealed(
  store: Store,
  key: string,
): Promise<{ found: Found; text?: string }> {
  const kind = store.storage.stat(key)?.kind;
  if (kind !== "file") return { found: kind === "other" ? "unknown file" : (kind ?? "nothing") };
  const read = await withFile(store, key, (path) => readFileSync(path, "utf8"));
  const text = read.replaceAll("\r\n", "\n");
  if (!SEAL.test(text)) return { found: text === "" ? "cut-off copy" : "unknown file", text };
  const isUnedited = seal(text.replace(SEAL, BLANK_SEAL)) === text;
  return { found: isUnedited ? "our output" : "edited output", text };
}

/** Gives the file's present text, if any. Throws if it is not thumbs' to replace. */
export async function checkReplaceable(store: Store, key: string): Promise<string | undefined> {
  const { found, text } = await inspectSealed(store, key);
  const { force } = store.options;
  await store.guard.mayReplace(key, { found, isAmongOriginals: store.isInPlace, force });
  return text;
}

/** `text` holds BLANK_SEAL. An unchanged file is left alone, so that watchers stay quiet. */
export async function writeSealed(store: Store, key: string, text: string): Promise<void> {
  const sealed = seal(text);
  try {
    const stored = store.storage.stat(key);
    if ((await checkReplaceable(store, key)) === sealed) return;
    const temporary = join(store.scratch, key);
    writeFileSync(temporary, sealed);
    await store.storage.put(key, temporary, stored);
  } catch (error) {
    throw writeError(error, key);
  }
}
