/**
 * Turns what the user gave as input (folders, files, globs, URLs, a list or a crawl) into sources.
 */
import { join, resolve } from "node:path";
import { ThumbsError } from "../basics/errors.ts";
import { identityOf, tryStat } from "../basics/files.ts";
import { commonFolder, realPathOf, SCHEME } from "../basics/paths.ts";
import { isBucketUrl } from "../basics/s3-url.ts";
import { pathFilter } from "../plan/filter.ts";
import { combine } from "./combine.ts";
import type { Kinds } from "./kinds.ts";
import type { ListInputOptions } from "./list/input.ts";
import { fileSources, isPassedOver } from "./local/file.ts";
import { type InputPath, resolveInput } from "./local/input-path.ts";
import { type RuleOptions, type Rules, rulesFor } from "./local/rules.ts";
import type { Input, Listing, NamedFolder } from "./source.ts";
import type { CrawlOptions } from "./web/crawl.ts";

export interface SourceOptions extends RuleOptions, ListInputOptions, CrawlOptions {
  inputs: string[];
  presets: (RuleOptions["presets"][0] & ListInputOptions["presets"][0])[];
  crawl?: string;
  fromList?: string | Iterable<string> | AsyncIterable<string>;
  watch: boolean;
  kinds: Kinds;
  notify?(message: string): void;
}

/**
 * Lists the input's sources, or returns undefined if a watched folder has disappeared. It is called
 * once for each pass, which is one round of work over the whole input.
 */
type Lister = () => Promise<Input | undefined>;

export interface Inputs {
  /** The real paths of the input folders. A source's id is its path from one of them. */
  roots: string[];
  /** For each local root, the path that the user typed for it. */
  typed?: Map<string, string | undefined>;
  /** The deepest folder that contains all the roots. */
  root: string;
  /**
   * Identifies the input in the way that earlier releases did, when they recorded which input a tar
   * shard came from. For a list, it is the absolute path of the list file, or an empty array if the
   * list is piped in. For other inputs, it is the same as `roots`.
   */
  identity: string | string[];
  /**
   * The inputs that are folders, if several inputs were given. The root of such a folder is its
   * parent, so the ids of its sources start with the folder's name.
   */
  folders?: NamedFolder[];
  /** One lister for each pass. Only `--watch` has more than one pass. */
  passes: Iterable<Lister> | AsyncIterable<Lister>;
}

const badInput = (message: string): ThumbsError =>
  new ThumbsError("BAD_INPUT", `input: ${message}`);

export async function chooseInputs(options: SourceOptions, signal: AbortSignal): Promise<Inputs> {
  const { crawl, fromList, inputs: named } = options;
  const once = (input: Input, roots: string[] = [], identity: Inputs["identity"] = []): Inputs => ({
    roots,
    root: roots[0] ?? realPathOf("."),
    identity,
    passes: [async () => input],
  });
  if (crawl) return once(await (await import("./web/crawl.ts")).crawlInput(crawl, options, signal));
  if (fromList) {
    if (named.some(isBucketUrl))
      throw badInput("with a list, put s3://bucket/key in each of its rows");
    const { root, typed, file, globs } = resolveInput(named[0] ?? ".");
    if (named.length > 1 || file || globs)
      throw badInput(
        `expected the folder that the list's paths start from, got ${named.join(" ")}`,
      );
    const { listInput } = await import("./list/input.ts");
    const stats = typeof fromList === "string" && fromList !== "-" ? tryStat(fromList) : undefined;
    const identity = stats?.isFile() || stats?.isDirectory() ? resolve(fromList as string) : [];
    const input = { ...(await listInput(fromList, root, options, signal)), signal };
    return { ...once(input, [root], identity), typed: new Map([[root, typed]]) };
  }
  if (named.length === 0) throw badInput("expected a folder, a file or a glob, got nothing");
  if (named[0] === "-")
    return once({ sources: [(await import("./local/stdin.ts")).stdinSource(signal)] });
  if (named.length > 1 || !isBucketUrl(named[0])) return pathsAndUrls(options, signal);
  const input = await bucketInput(named[0], options, signal);
  return once(input, [input.root], [input.root]);
}

async function bucketInput(
  url: string,
  options: SourceOptions,
  signal: AbortSignal,
): Promise<Input & { root: string }> {
  const { listBucket } = await import("./s3/listing.ts");
  const own = { ...options, kinds: options.kinds.forInput(url) };
  return listBucket(url, own, options.inputs.length > 1, signal);
}

async function pathsAndUrls(options: SourceOptions, signal: AbortSignal): Promise<Inputs> {
  const { inputs: named, output, kinds } = options;
  const urls = named.filter((one) => SCHEME.test(one) && !isBucketUrl(one));
  const fetched = urls.length > 0 ? [await listUrls(urls, options, signal)] : [];
  const buckets: (Input & { root: string })[] = [];
  for (const url of named.filter(isBucketUrl))
    buckets.push(await bucketInput(url, options, signal));
  const isSeveral = named.length > 1;
  const local = named.filter((one) => !SCHEME.test(one));
  const byPath = new Map(local.map((one) => [resolveInput(one, isSeveral), kinds.forInput(one)]));
  const kindsOf = (path: InputPath): Kinds => byPath.get(path) ?? kinds;
  const paths = [...byPath.keys()]
    // Drop an input that is the output folder itself. This happens with `thumbs * out`: once the
    // first run has created `out`, the shell's `*` matches that folder too.
    .filter(({ root, folder }) => !folder || identityOf(join(root, folder)) !== identityOf(output));
  const rulesOf = (path: InputPath): Rules => rulesFor(path, { ...options, kinds: kindsOf(path) });
  const isWanted = pathFilter(options);

  async function list(): Promise<Listing> {
    const makers = new Map<string, ReturnType<typeof fileSources>>();
    const listings: Listing[] = [];
    for (const path of paths) {
      const { root, file } = path;
      if (!file) {
        const { listDirectory } = await import("./local/directory.ts");
        listings.push(await listDirectory(path, rulesOf(path)));
        continue;
      }
      if (!isWanted(file)) continue;
      // If a file is the only input, it is tried whatever its extension. Several inputs may come
      // from a shell's `*`, so in that case skip the kinds of file that the run does not accept.
      if (isSeveral && isPassedOver(file, join(root, file), kindsOf(path))) continue;
      const make = makers.get(root) ?? fileSources(root, options);
      makers.set(root, make);
      listings.push({ sources: [make(file)] });
    }
    return combine([...listings, ...(buckets as Listing[]), ...fetched]);
  }

  const roots = [...new Set([...paths, ...buckets].map(({ root }) => root))];
  const root = paths.length > 0 ? commonFolder(paths.map(({ root }) => root)) : realPathOf(".");
  const folders = paths.filter(
    (path): path is InputPath & NamedFolder => path.folder !== undefined,
  );
  const typed = new Map(paths.map((path) => [path.root, path.typed]));
  const inputs = { roots, typed, root, identity: roots, folders };
  if (!options.watch) return { ...inputs, passes: [list] };
  const { watchPasses } = await import("./local/watch.ts");
  return { ...inputs, passes: watchPasses(paths, rulesOf, list, signal, options.notify) };
}

async function listUrls(
  urls: string[],
  options: SourceOptions,
  signal: AbortSignal,
): Promise<Listing> {
  const other = urls.find((url) => !/^https?:/i.test(url));
  if (other)
    throw badInput(
      `expected a path or an http(s) or s3 URL, got one that starts with ${SCHEME.exec(other)?.[0]}`,
    );
  const { listInput } = await import("./list/input.ts");
  return { ...(await listInput(urls, realPathOf("."), options, signal)), isList: false } as Listing;
}
