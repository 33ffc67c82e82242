/**
 * Lists the sources under a bucket's prefix, with the same filters as a folder. It also handles a
 * single object.
 */
import { addTo, remembered } from "../../basics/collections.ts";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { splitName } from "../../basics/paths.ts";
import {
  Bucket,
  type BucketObject,
  type ListingPage,
  REQUESTS_AT_ONCE,
} from "../../basics/s3-bucket.ts";
import { connect } from "../../basics/s3-client.ts";
import { asPrefix, EXPECTED_BUCKET_URL, parseBucketUrl, prefixUrl } from "../../basics/s3-url.ts";
import { isClip } from "../../image/decoders/table.ts";
import { type Kind, kindByName, possibleFormatByName } from "../../plan/input-formats.ts";
import { Neighbours } from "../local/neighbours.ts";
import { isTaken, libraryNotes, type RuleOptions, rulesFor } from "../local/rules.ts";
import { type Absence, type Input, type Source, unusableSource } from "../source.ts";
import { type Family, type ObjectOptions, ObjectSource } from "./source.ts";

const CLIP_HEAD_BYTES = 1024;
/**
 * Matches a key that has a `.` or `..` part or a NUL. S3 allows such keys, but an output named
 * after one could end up outside the output folder.
 */
const NOT_A_PATH = /(^|\/)\.\.?\/|\0/;

const lastPart = (key: string): string => key.slice(key.lastIndexOf("/") + 1);
const parentOf = (key: string): string => key.slice(0, key.lastIndexOf("/") + 1);
/**
 * Returns a key up to and including the first dot of its file name. `a.jpg`, `a.cr2` and `a.xmp`
 * all have the prefix `a.`, so they are adjacent in a listing.
 */
const familyPrefix = (key: string): string => parentOf(key) + lastPart(key).replace(/\..*/s, ".");

/**
 * Lists the input at `url`. A long listing is returned as a stream, so that work can start with its
 * first page.
 */
export async function listBucket(
  url: string,
  options: RuleOptions & ObjectOptions & { output: string },
  isOneOfSeveral: boolean,
  signal: AbortSignal,
): Promise<Input & { root: string }> {
  const named = parseBucketUrl(url);
  if (!named) throw new ThumbsError("BAD_INPUT", `input: ${EXPECTED_BUCKET_URL}`);
  const bucket = new Bucket(await connect(), named.bucket, signal);
  async function nextOf(pages: AsyncGenerator<ListingPage>): Promise<ListingPage> {
    try {
      return (await pages.next()).value;
    } catch (error) {
      if (signal.aborted) return { objects: [], isLast: true };
      throw new ThumbsError("BAD_INPUT", `cannot list ${url}: ${reasonOf(error)}`);
    }
  }
  const prefix = asPrefix(named.key);
  let pages = bucket.list(prefix);
  let page = await nextOf(pages);
  const isObject = prefix !== "" && page.isLast && page.objects.length === 0 && !signal.aborted;
  if (isObject) {
    pages = bucket.list(familyPrefix(named.key), "/");
    page = await nextOf(pages);
  }

  // When there are several inputs, the outputs of each prefix go in a subfolder named after the
  // prefix's last segment. For example, the subfolder for `s3://bucket/a/b/` is `b`.
  const folder = isOneOfSeveral && !isObject ? lastPart(prefix.slice(0, -1)) : "";
  const base = isObject || folder ? parentOf(prefix.slice(0, -1)) : prefix;
  const root = prefixUrl(bucket.name, base);
  const rules = rulesFor({ root, folder: folder || undefined }, options);
  const admitted = new Map<string, boolean>();
  const isLookedAt = (id: string): boolean =>
    remembered(admitted, splitName(id).dir, rules.reaches) && rules.admitsName(lastPart(id));

  async function kindOf(object: BucketObject): Promise<Kind | undefined> {
    if (!possibleFormatByName(object.key) || !rules.kinds.takes("video"))
      return kindByName(object.key);
    // If the first bytes cannot be read, the object is treated as a video, so that its result
    // reports the error.
    const head = await bucket.bytes(object, 0, CLIP_HEAD_BYTES).catch(() => {});
    return !head || isClip(head) ? "video" : undefined;
  }

  async function* sourcesIn(objects: BucketObject[]): AsyncGenerator<Source> {
    const family: Family = { bucket, root, options, objects, neighbours: new Neighbours(root) };
    for (const { key } of objects) family.neighbours.add(lastPart(key));
    for (const object of objects) {
      const id = object.key.slice(base.length);
      if (isObject) {
        if (object.key === named?.key) yield new ObjectSource(family, object, id);
      } else if (NOT_A_PATH.test(id)) {
        const message =
          "its key has a part that cannot be a folder's name, such as '..'; rename the object";
        if (rules.kinds.takes(kindByName(id)))
          yield unusableSource(id, { code: "BAD_NAME", message });
      } else if (isLookedAt(id) && rules.admitsFile(id)) {
        if (isTaken(id, await kindOf(object), family.neighbours, rules))
          yield new ObjectSource(family, object, id);
      }
    }
  }

  const seen = new Set<string>();
  const notes: string[] = [];
  let hasEnded = false;
  /**
   * Yields the sources. Objects with the same `familyPrefix`, such as a picture and its sidecar,
   * are held back until all of them have been listed. That may mean waiting for the next page of
   * the listing.
   */
  async function* sources(): AsyncGenerator<Source> {
    const open = new Map<string, BucketObject[]>();
    for (; ; page = await nextOf(pages)) {
      for (const object of page.objects) {
        if (object.key.endsWith("/")) continue;
        seen.add(object.key);
        for (const [start, members] of open)
          if (!object.key.startsWith(start) && open.delete(start)) yield* sourcesIn(members);
        addTo(open, familyPrefix(object.key), object);
      }
      if (page.isLast) break;
    }
    for (const members of open.values()) yield* sourcesIn(members);
    notes.push(...libraryNotes(rules));
    hasEnded = true;
  }

  function absenceOf(id: string, itsRoot: string): Absence {
    const isWithin = itsRoot === root && (base + id).startsWith(prefix);
    if (!isWithin || seen.has(base + id) || !isLookedAt(id) || !rules.admitsFile(id))
      return "left out";
    return hasEnded && !signal.aborted ? "gone" : "out of reach";
  }

  const output = parseBucketUrl(options.output);
  // If the input prefix lies inside the output prefix, list the whole input before any work starts.
  // Otherwise later pages of the listing could include this run's outputs, which would be mistaken
  // for sources.
  const isInOutput = output?.bucket === bucket.name && prefix.startsWith(asPrefix(output.key));
  const stream = sources();
  const first: Source[] = [];
  const isWhole = (): boolean => page.isLast || isInOutput || isOneOfSeveral || isObject;
  while (!hasEnded && (first.length === 0 || isWhole())) {
    const next = await stream.next();
    if (!next.done) first.push(next.value);
  }
  if (isObject && first.length === 0) {
    const advice = /[*?]/.test(named.key) ? "; for a pattern, use --include" : "";
    throw new ThumbsError("BAD_INPUT", `input: there is nothing at or under ${url}${advice}`);
  }
  async function* all(): AsyncGenerator<Source> {
    yield* first;
    yield* stream;
  }
  return {
    root,
    notes,
    sources: hasEnded ? first : all(),
    lookahead: () => REQUESTS_AT_ONCE,
    absenceOf: isObject ? undefined : absenceOf,
  };
}
