/**
 * An S3 object as a source. It decides whether the object has changed, and whether to download it
 * or read it by ranges.
 */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ThumbsError } from "../../basics/errors.ts";
import { shortHash } from "../../basics/hash.ts";
import { extensionOf } from "../../basics/paths.ts";
import type { Bucket, BucketObject } from "../../basics/s3-bucket.ts";
import { type ContentReader, contentHasher, rangesOf, type Stamp } from "../../basics/stamp.ts";
import { formatByName, possibleFormatByName } from "../../plan/input-formats.ts";
import type { Neighbours } from "../local/neighbours.ts";
import type { Acquired, Companion, CompanionKind, Source } from "../source.ts";

/**
 * Objects up to this size are downloaded while they wait for a worker. A larger one is fetched by
 * its worker, to save temporary space.
 */
const MAX_AHEAD_BYTES = 64 << 20;
const MAX_COMPANION_MEGABYTES = 20;

export interface ObjectOptions {
  presets: { decode?: string }[];
  dryRun: boolean;
  dedupe: boolean;
  queue?: string;
  /**
   * Whether the run needs each source as a whole file on this machine, as it does to write tar
   * shards. If so, an object is always downloaded, and never read by ranges.
   */
  needsLocalFile: boolean;
}

/**
 * The objects in one "folder" whose names are equal up to the first dot, such as a photo and its
 * sidecar.
 */
export interface Family {
  bucket: Bucket;
  root: string;
  options: ObjectOptions;
  objects: BucketObject[];
  neighbours: Neighbours;
}

/**
 * One object of a bucket listing, as a source. This is a class because a listing can have a million
 * sources, and shared methods save memory.
 */
export class ObjectSource implements Source {
  readonly name: string;

  constructor(
    private readonly family: Family,
    private readonly object: BucketObject,
    readonly id: string,
  ) {
    this.name = id.replace(/(^|\/)\/+/g, "$1");
  }

  get root(): string {
    return this.family.root;
  }

  get location(): string {
    return `${this.root}/${this.id}`;
  }

  get siblings(): readonly string[] {
    return this.family.neighbours.media;
  }

  size(): number {
    return this.object.bytes;
  }

  version(): string {
    return [this.object.bytes, this.object.etag, this.textObject("txt")?.etag].join();
  }

  companion(kind: CompanionKind): Companion | undefined {
    const text = this.textObject(kind);
    if (!text) return undefined;
    if (text.bytes > MAX_COMPANION_MEGABYTES * 1e6)
      throw new ThumbsError(
        "UNREADABLE",
        `${text.key} is over ${MAX_COMPANION_MEGABYTES} MB, which is too large for a sidecar or a caption; rename or remove it`,
      );
    return {
      version: text.etag,
      isInSourceVersion: kind === "txt",
      text: async () => `${await this.family.bucket.bytes(text)}`,
    };
  }

  acquire(known: Stamp | undefined, scratch: string): Promise<Acquired | "unchanged"> {
    return acquireObject(this.family, this.object, known, scratch);
  }

  private textObject(kind: CompanionKind): BucketObject | undefined {
    const { objects, neighbours } = this.family;
    const name = neighbours.companionName(this.id, kind);
    return name ? objects.find(({ key }) => `/${key}`.endsWith(`/${name}`)) : undefined;
  }
}

export async function acquireObject(
  { bucket, options }: Pick<Family, "bucket" | "options">,
  object: BucketObject,
  known: Stamp | undefined,
  scratch: string,
): Promise<Acquired | "unchanged"> {
  const { key, bytes, etag, mtime } = object;
  if (known?.bytes === bytes && known.validators?.etag === etag) return "unchanged";
  // The stamp holds the values that a later run compares to see whether a source has changed. A
  // local file's stamp includes its inode, which tells apart two files of the same size and time.
  // An object has no inode, so a hash of its ETag is used instead.
  const inode = Number.parseInt(shortHash(etag).slice(0, 12), 16);
  const validators = { etag, lastModified: new Date(mtime).toUTCString() };
  const stamp = { bytes, mtime, inode, validators };

  const { presets, dryRun, dedupe, queue, needsLocalFile } = options;
  const url = `s3://${bucket.name}/${key}`;
  const format = formatByName(key) ?? possibleFormatByName(key);
  // --dedupe needs a local file because it hashes every byte. A queue needs one because its workers
  // have no credentials for the bucket.
  const needsFile = needsLocalFile || dedupe || queue;
  if (dryRun && needsFile) return { path: url, stamp: { bytes: 0, mtime: -1 }, release() {} };
  const isReadInParts =
    format?.readsParts ||
    bytes > MAX_AHEAD_BYTES ||
    presets.some((one) => one.decode === "preview");
  if (needsFile || !(dryRun || isReadInParts)) {
    // The temporary file keeps the extension, because some formats cannot be recognised by content
    // alone.
    const name = format ? `${randomUUID()}.${extensionOf(key)}` : randomUUID();
    return { ...(await bucket.download(object, join(scratch, name))), stamp };
  }
  const hashOf: ContentReader = async (layout) => {
    const hasher = contentHasher();
    for (const [offset, length] of rangesOf(layout))
      for await (const piece of bucket.read(object, offset, offset + length)) hasher.update(piece);
    return hasher.digest();
  };
  return { path: url, object: { bytes, etag }, stamp, hashOf, release() {} };
}
