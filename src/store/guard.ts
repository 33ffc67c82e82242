/**
 * Protects existing files from being overwritten. It gathers the facts about the file at an
 * output's path (its `key`), and passes them to `verdict`, which decides whether the file may be
 * replaced.
 */
import { addTo } from "../basics/collections.ts";
import { ThumbsError } from "../basics/errors.ts";
import { identityOf, tryStat } from "../basics/files.ts";
import { SCHEME } from "../basics/paths.ts";
import { sha256OfFile } from "../basics/sha256.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Written } from "./journal-format.ts";
import { isAsWritten, type Storage, type Stored, withFile } from "./storage.ts";
import { type FileFacts, type Found, type SignOfOriginal, verdict } from "./verdict.ts";

/** A picture with more pixels than this may be an original, unless thumbs is known to have made it. */
const MAX_REPLACEABLE_PIXELS = 2e6;

/** What thumbs has written to one path in earlier runs. */
export interface History {
  /** The hash of each version that it wrote. */
  hashes: string[];
  /**
   * Versions that can be recognised without reading the file. A file whose size and time (or ETag)
   * match one of these versions is assumed to have that version's hash.
   */
  trusted: Written[];
}

/** A finished file on this machine that is about to be moved to an output's path. */
export interface Replacement extends Pick<Written, "bytes" | "hash"> {
  path: string;
  /** The capture time of the picture that it was made from. */
  taken?: string;
  /**
   * The source picture's size in pixels. It is set only if the user may have meant the existing
   * file as a second input, as with `thumbs *.jpg` in a folder of two photos. That file is then
   * replaced only if it could be a thumbnail of the source.
   */
  sourceSize?: Dimensions;
}

/** A picture's size and capture time. A file that is not a picture has a size of 0. */
export interface Measurement extends Dimensions {
  taken?: string;
}

/** Reads a file's header. Returns undefined for a picture that is damaged or cannot be opened. */
export type Measure = (path: string) => Promise<Measurement | undefined>;

/** Compares two capture times to the second. Editors often drop the time zone, so it is ignored. */
export const isSameTime = (a?: string, b?: string): boolean => a?.slice(0, 19) === b?.slice(0, 19);

const pixelsOf = ({ width, height }: Dimensions): number => width * height;

/**
 * Whether the existing picture (`present`) is smaller than the source, and has the aspect ratio of
 * either the source or the new output, to within one pixel.
 */
function isSmallerCopy(present: Dimensions, source: Dimensions, output = source): boolean {
  const hasShapeOf = ({ width, height }: Dimensions): boolean =>
    Math.abs(present.width * height - present.height * width) <=
    Math.max(width, height, present.width, present.height);
  return pixelsOf(present) < pixelsOf(source) && [source, output].some(hasShapeOf);
}

export class Guard {
  /** Paths of sources, waiting to be grouped by file size. */
  private readonly unsized: string[] = [];
  private readonly bySize = new Map<number | undefined, string[]>();
  /** The device and inode of local sources, and the URLs of sources in a bucket. */
  private readonly identities = new Set<string>();

  constructor(
    readonly storage: Storage,
    readonly scratch: string,
    private readonly measure: Measure,
  ) {}

  /**
   * Registers a source, so that it is never replaced. To save time, the source file is not examined
   * until some output's path turns out to hold a file.
   */
  protect({ location, identity }: { location?: string; identity?: string }): void {
    if (location) this.unsized.push(location);
    if (identity) this.identities.add(identity);
  }

  /**
   * Returns the SHA-256 of the file at `key`. If the file matches a version in `trusted`, that
   * version's recorded hash, which may be shortened, is returned without reading the file. A link
   * or a folder gives "".
   */
  async hashOf(key: string, stored: Stored, trusted: Written[] = []): Promise<string> {
    if (stored.kind !== "file") return "";
    const known = trusted.find((written) => isAsWritten(stored, written));
    return known?.hash ?? withFile(this, key, (path) => sha256OfFile(path, stored.bytes));
  }

  /** Classifies the file at `key` by comparing it with earlier outputs and with its replacement. */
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

  /**
   * Returns "allow" if the file at `key` may be replaced, or "adopt" if it already has the new
   * bytes and can stay. Throws if the file must not be replaced.
   */
  async mayReplace(
    key: string,
    facts: FileFacts,
    replacement?: Replacement,
  ): Promise<"allow" | "adopt"> {
    const isSource = this.isSource(key);
    const isForeign = facts.found === "unknown file" || facts.found === "edited output";
    const needsHeader = isForeign && !isSource && !facts.isAmongOriginals;
    const sign = needsHeader ? await this.signOfOriginal(key, replacement) : undefined;
    const answer = verdict("replace", { ...facts, isSource, sign });
    if (typeof answer === "string") return answer;
    throw new ThumbsError(answer.code, `${key} ${answer.message}`);
  }

  /** Whether the file at `key` is a registered source, under any path, link or mount. */
  isSource(key: string): boolean {
    const stored = this.storage.stat(key);
    // A symbolic link never counts as a source, because replacing a link leaves the file that it
    // points to alone.
    if (stored?.kind !== "file") return false;
    for (const location of this.unsized.splice(0)) {
      if (SCHEME.test(location)) this.identities.add(location);
      else addTo(this.bySize, tryStat(location)?.size, location);
    }
    // Finding a file's device and inode is slow, so it is done only for the sources that have the
    // same size as this file.
    for (const path of this.bySize.get(stored.bytes)?.splice(0) ?? [])
      this.identities.add(identityOf(path) ?? path);
    if (this.identities.size === 0) return false;
    const location = this.storage.locate(key);
    return this.identities.has((!SCHEME.test(location) && identityOf(location)) || location);
  }

  private async signOfOriginal(
    key: string,
    replacement?: Replacement,
  ): Promise<SignOfOriginal | undefined> {
    if (this.storage.stat(key)?.kind !== "file") return undefined;
    const present = await withFile(this, key, this.measure);
    if (!present) return "unreadable";
    const isLarge = pixelsOf(present) > MAX_REPLACEABLE_PIXELS;
    const sourceSize = present.width > 0 ? replacement?.sourceSize : undefined;
    if (!isLarge && !present.taken && !sourceSize) return undefined;
    const next = replacement && (await this.measure(replacement.path));
    if (present.taken && !isSameTime(present.taken, replacement?.taken ?? next?.taken))
      return "other photo";
    if (isLarge && pixelsOf(present) > (next ? pixelsOf(next) : 0)) return "larger";
    // If the existing file and its replacement both have a capture time, the file counts as an
    // earlier conversion of the source, since its time matched in the check above. Such a file need
    // not be smaller than the source.
    const isKnownCopy = present.taken && next?.taken;
    if (sourceSize && !isKnownCopy && !isSmallerCopy(present, sourceSize, next)) return "no copy";
    // A matching time and size do not prove that the file is our copy, since it could be another
    // shot of a burst, or the camera's JPEG of a RAW file. So a large photo counts as a possible
    // original if its replacement has no capture time.
    return isLarge && present.taken && !next?.taken ? "full size" : undefined;
  }
}
