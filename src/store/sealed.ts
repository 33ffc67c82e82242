/**
 * The manifest and the gallery carry a hash of their own text, called a seal. It lets thumbs
 * recognise its own unedited file without the journal, as when the file is checked in and
 * `.thumbs/` is not.
 */
import { createHash, type Hash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { writeError } from "../basics/errors.ts";
import { BLANK_SEAL } from "../basics/paths.ts";
import { withFile } from "./storage.ts";
import type { Store } from "./store.ts";
import type { Found } from "./verdict.ts";

const SEAL = /thumbs [0-9a-f]{16}/;

/** A large report is hashed and written in pieces of about this many characters. */
const PIECE_LENGTH = 1 << 16;

const sealFrom = (hash: Hash): string => `thumbs ${hash.digest("hex").slice(0, 16)}`;

/**
 * Computes the seal for a text. The text must have the placeholder BLANK_SEAL where its seal will
 * go.
 */
export const seal = (text: string): string => sealFrom(createHash("sha256").update(text));

/**
 * Returns the seal that is written in a file (`stated`), and the seal computed from its present
 * text (`actual`). The two differ if the file was edited. The file is read in pieces.
 */
async function sealsOf(path: string): Promise<{ stated?: string; actual: string }> {
  const hash = createHash("sha256");
  let stated: string | undefined;
  for await (const piece of createReadStream(path, "latin1")) {
    // CRs are dropped, because a Git checkout may have turned the line ends into CRLF. thumbs
    // itself never writes a CR in these files.
    const text: string = piece.replaceAll("\r", "");
    hash.update(stated ? text : text.replace(SEAL, BLANK_SEAL), "latin1");
    stated ??= SEAL.exec(text)?.[0];
  }
  return { stated, actual: sealFrom(hash) };
}

/**
 * Uses the seal of the file at `key` to tell whether it is an unedited output, an edited output or
 * an unknown file. It also returns `actual`, the seal computed from the file's present text, unless
 * there is no regular file or it is empty.
 */
export async function inspectSealed(
  store: Store,
  key: string,
): Promise<{ found: Found; actual?: string }> {
  const { kind, bytes } = store.storage.stat(key) ?? {};
  if (kind !== "file") return { found: kind === "other" ? "unknown file" : (kind ?? "nothing") };
  if (bytes === 0) return { found: "cut-off copy" };
  const { stated, actual } = await withFile(store, key, sealsOf);
  if (!stated) return { found: "unknown file", actual };
  return { found: stated === actual ? "our output" : "edited output", actual };
}

async function inspectReplaceable(store: Store, key: string): ReturnType<typeof inspectSealed> {
  const present = await inspectSealed(store, key);
  const { force } = store.options;
  await store.guard.mayReplace(key, {
    found: present.found,
    isAmongOriginals: store.isInPlace,
    force,
  });
  return present;
}

/**
 * Throws if the file at `key` may not be replaced. Returns the seal computed from the file's
 * present text, or undefined if there is no regular file or it is empty.
 */
export const checkReplaceable = async (store: Store, key: string): Promise<string | undefined> =>
  (await inspectReplaceable(store, key)).actual;

/** Joins small texts into pieces, so that a report of 40 MB is never one string. */
function* inPieces(texts: Iterable<string>): Generator<Buffer> {
  let piece = "";
  for (const text of texts) {
    piece += text;
    if (piece.length < PIECE_LENGTH) continue;
    yield Buffer.from(piece);
    piece = "";
  }
  yield Buffer.from(piece);
}

/**
 * Writes a text to `key`, with its seal filled in where the placeholder BLANK_SEAL stands. The text
 * may be given in parts, and the first part must then hold the placeholder. A file that already has
 * this text is left alone, so that programs that watch it are not triggered.
 */
export async function writeSealed(
  store: Store,
  key: string,
  text: string | Iterable<string>,
): Promise<void> {
  const pieces = [...inPieces(typeof text === "string" ? [text] : text)];
  const wanted = sealFrom(pieces.reduce((hash, piece) => hash.update(piece), createHash("sha256")));
  pieces[0].write(wanted, pieces[0].indexOf(BLANK_SEAL));
  try {
    const stored = store.storage.stat(key);
    const { found, actual } = await inspectReplaceable(store, key);
    if (found === "our output" && actual === wanted) return;
    const temporary = join(store.scratch, key);
    await pipeline(pieces, createWriteStream(temporary));
    await store.storage.put(key, temporary, stored);
  } catch (error) {
    throw writeError(error, key);
  }
}
