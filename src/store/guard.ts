/** Gathers the facts about what lies under an output's name, for the verdict. */
import { addTo } from "../basics/collections.ts";
import { ThumbsError } from "../basics/errors.ts";
import { identityOf, tryStat } from "../basics/files.ts";
import { SCHEME } from "../basics/paths.ts";
import { sha256OfFile } from "../basics/sha256.ts";
import type { Written } from "./journal-format.ts";
import { isAsWritten, type Storage, type Stored, withFile } from "./storage.ts";
import { type Facts, type Found, verdict } from "./verdict.ts";

/** A picture of more than this, which thumbs did not make, may be an original. */
const MAX_REPLACEABLE_PIXELS = 2e6;

/** What the journal knows of a name. */
export interface History {
  /** The hashes of what thumbs has written there. */
  hashes: string[];
  /** A file that looks as one of these did is taken to have its hash, and is not read. */
  trusted: Written[];
}

export const NO_HISTORY: History = { hashes: [], trusted: [] };

/** A file that waits to take a name. */
export interface Replacement extends Pick<Written, "bytes" | "hash"> {
  path: string;
}

/** Gives a file's pixels: none if it is no picture, and infinitely many if that cannot be known. */
export type Measure = (path: string) => Promise<number>;

export class Guard {
  private readonly unsized: string[] = [];
  private readonly bySize = new Map<number | undefined, string[]>();
  private readonly identities = new Set<string>();

  constructor(
    readonly storage: Storage,
    readonly scratch: string,
    private readonly measure: Measure,
  ) {}

  /** Notes a source, which is looked at only if some file is in an output's way. */
  protect({ location, identity }: { location?: string; identity?: string }): void {
    if (location) this.unsized.push(location);
    if (identity) this.identities.add(identity);
  }

  /** The SHA-256 of a file, or its start. It is empty for anything else. */
  async hashOf(key: string, stored: Stored, trusted: Written[] = []): Promise<string> {
    if (stored.kind !== "file") return "";
    const known = trusted.find((written) => isAsWritten(stored, written));
    return known?.hash ?? withFile(this, key, (path) => sha256OfFile(path, stored.bytes));
  }

  async inspect(key: string, history: History, replacement?: Replacement): Promise<Found> {
    const stored = this.storage.stat(key);
    if (!stored) return "nothing";
    if (stored.kind === "folder") return "folder";
    const hash = await this.hashOf(key, stored, history.trusted);
    if (replacement && hash.startsWith(replacement.hash)) return "same bytes";
    if (history.hashes.some((own) => hash.startsWith(own))) return "our output";
    const mayBeCutOff = replacement && stored.bytes < replacement.bytes;
    if (mayBeCutOff && hash === (await sha256OfFile(replacement.path, stored.bytes)))
      return "cut-off copy";
    return history.hashes.length > 0 ? "edited output" : "unknown file";
  }

  /** The verdict on replacing what was found, with a refusal thrown. `pixels` are the replacement's. */
  async mayReplace(key: string, facts: Facts, pixels = 0): Promise<"allow" | "adopt"> {
    const stored = this.storage.stat(key);
    const isSource =
      stored !== undefined && facts.found !== "our output" && this.isSource(key, stored);
    const isForeign = facts.found === "unknown file" || facts.found === "edited output";
    const isLargePicture =
      isForeign &&
      stored?.kind === "file" &&
      !isSource &&
      !facts.isAmongOriginals &&
      (await withFile(this, key, this.measure)) > Math.max(pixels, MAX_REPLACEABLE_PIXELS);
    const answer = verdict("replace", { ...facts, isSource, isLargePicture });
    if (typeof answer === "string") return answer;
    throw new ThumbsError(answer.code, `${key} ${answer.message}`);
  }

  private isSource(key: string, { kind, bytes }: Stored): boolean {
    for (const location of this.unsized.splice(0)) {
      if (SCHEME.test(location)) this.identities.add(location);
      else addTo(this.bySize, tryStat(location)?.size, location);
    }
    const location = this.storage.locate(key);
    if (SCHEME.test(location)) return this.identities.has(location);
    // A link is replaced itself, which leaves its target alone.
    if (kind !== "file") return false;
    for (const path of this.bySize.get(bytes)?.splice(0) ?? [])
      this.identities.add(identityOf(path) ?? path);
    return this.identities.has(identityOf(location) ?? location);
  }
}
