/** From the inputs that were named to the batches of a run. */
import { join } from "node:path";
import { ThumbsError } from "../basics/errors.ts";
import { commonFolder, realPathOf, SCHEME, splitName } from "../basics/paths.ts";
import { badOption, inputsOf, type Settings } from "../options/settings.ts";
import { formatByName, kindByName } from "../plan/input-formats.ts";
import { combine } from "./combine.ts";
import { fileSources } from "./local/file.ts";
import { type Input, resolveInput } from "./local/input.ts";
import { rulesFor } from "./local/rules.ts";
import type { Batch, Listing } from "./source.ts";

export type Lister = () => Promise<Batch>;

export interface Chosen {
  /** The folders that sources are named from. */
  roots: string[];
  /** The folder that holds them all. */
  root: string;
  /** Each gives one pass's sources when called. Only a watch has more than one. */
  batches: Iterable<Lister> | AsyncIterable<Lister>;
}

export async function chooseSources(
  settings: Settings,
  outputRoot: string,
  signal: AbortSignal,
): Promise<Chosen> {
  const { crawl, fromList, watch } = settings;
  const named = inputsOf(settings);
  if (settings.video) (await import("../basics/ffmpeg-path.ts")).requireFfmpeg();
  if (crawl) {
    const batch = await (await import("./web/crawl.ts")).crawlBatch(crawl, settings, signal);
    return { roots: [], root: realPathOf("."), batches: [async () => batch] };
  }
  if (fromList) {
    const { root, ...part } = resolveInput(named[0] ?? ".");
    if (named.length > 1 || part.file || part.globs)
      throw badOption(
        `input: expected the folder that the list's paths start from, got ${named.join(" ")}`,
      );
    const batch = await (await import("./list/batch.ts")).listBatch(
      fromList,
      root,
      settings,
      signal,
    );
    return { roots: [root], root, batches: [async () => batch] };
  }
  if (named.length === 0)
    throw badOption("input: expected a folder, a file or a glob, got nothing");

  if (named[0] === "-") {
    const { stdinSource } = await import("./local/stdin.ts");
    return { roots: [], root: "", batches: [async () => ({ sources: [stdinSource(signal)] })] };
  }

  const urls = named.filter((one) => SCHEME.test(one));
  const fetched = urls.length > 0 ? [await listUrls(urls, settings, signal)] : [];
  const isSeveral = named.length > 1;
  const inputs = named
    .filter((one) => !SCHEME.test(one))
    .map((one) => resolveInput(one, isSeveral))
    // `thumbs * out` names the output folder too, from the second run on.
    .filter(({ root, folder }) => !folder || realPathOf(join(root, folder)) !== outputRoot);
  const rules = (input: Input): ReturnType<typeof rulesFor> =>
    rulesFor(input, outputRoot, settings);

  async function list(): Promise<Listing> {
    const listFile = fileLister(settings, isSeveral);
    const listings: Listing[] = [];
    for (const input of inputs) {
      if (input.file) listings.push(listFile(input.root, input.file));
      else
        listings.push(
          await (await import("./local/directory.ts")).listDirectory(input, rules(input)),
        );
    }
    return combine([...listings, ...fetched]);
  }

  const roots = [...new Set(inputs.map(({ root }) => root))];
  const root = roots.length > 0 ? commonFolder(roots) : realPathOf(".");
  if (!watch) return { roots, root, batches: [list] };
  const { watchBatches } = await import("./local/watch.ts");
  return { roots, root, batches: watchBatches(inputs, rules, list, signal) };
}

/** A file that is named alone is tried, whatever its extension. The shell's `*` names all kinds. */
function fileLister(
  settings: Settings,
  isSeveral: boolean,
): (root: string, file: string) => Listing {
  const makers = new Map<string, ReturnType<typeof fileSources>>();
  return (root, file) => {
    const make = makers.get(root) ?? fileSources(root);
    makers.set(root, make);
    const clips = Number(kindByName(file) === "video" && !settings.video);
    const others = Number(!formatByName(file) && /^[a-z]/i.test(splitName(file).extension));
    if (isSeveral && clips + others > 0) return { sources: [], passedOver: { clips, others } };
    return { sources: [make(file)] };
  };
}

async function listUrls(urls: string[], settings: Settings, signal: AbortSignal): Promise<Listing> {
  const other = urls.find((url) => !/^https?:/i.test(url));
  if (other) {
    const message = `input: expected a path or an http(s) URL, got one that starts with ${SCHEME.exec(other)?.[0]}`;
    throw new ThumbsError("BAD_INPUT", message);
  }
  if (settings.watch) throw badOption("watch: expected a folder, a file or a glob, got a URL");
  const { listBatch } = await import("./list/batch.ts");
  return (await listBatch(urls, realPathOf("."), settings, signal)) as Listing;
}
