/** `thumbs html`: read the pages → run over their pictures → copy into the site → rewrite. */
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { asCompleted } from "../basics/as-completed.ts";
import { type Failure, systemCode, toFailure, unreadable } from "../basics/errors.ts";
import { isWithin, realPathOf } from "../basics/paths.ts";
import type { Config } from "../options/schema.ts";
import { asFlag, badOption, type Settings } from "../options/settings.ts";
import { pathFilter } from "../plan/filter.ts";
import type { FileResult, Output, RunEvent } from "../report/results.ts";
import { count, emptySummary } from "../run/counter.ts";
import type { Hooks } from "../run/frame.ts";
import { run } from "../run/run.ts";
import { candidatesOf, type Kind, kindOf } from "./candidates.ts";
import { publisher } from "./files.ts";
import { Pages } from "./pages.ts";
import { Site } from "./site.ts";

/** With one format no `<picture>` is needed, so selectors such as `p > img` keep matching. */
export const SITE_DEFAULTS: Config = {
  size: "400x,800x,1200x,1600x",
  format: "webp",
  name: "{dir}/{name}-{srcext}-{width}-{hash}.{ext}",
};

const MAX_WRITES = 8;

const sideBySide = <Item, Result>(
  items: Item[] | AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
): AsyncIterable<Result> => asCompleted(items, () => MAX_WRITES, work, new AbortController());

const REFUSED = ["watch", "shard", "fromList", "crawl"] as const;

/** These may be in a config file for the sake of other runs. */
const IGNORED = {
  manifest: false,
  gallery: false,
  prune: false,
  dedupe: false,
  tar: undefined,
  stateDir: undefined,
};

function checkSettings(settings: Settings): void {
  const refused = REFUSED.find((key) => settings[key]);
  if (refused) throw badOption(`html cannot be used with ${asFlag(refused)}`);
  // Only a name with the content's hash is sure not to be that of one of the site's own files.
  const unhashed = settings.presets.find(({ name }) => !name?.includes("{hash}"));
  if (unhashed) throw badOption(`--name: expected {hash} in it for html, got ${unhashed.name}`);
}

function cacheFolder(site: Site, { stateDir }: Settings): string {
  const usual = join(dirname(site.root), ".cache", "thumbs", basename(site.root));
  const cache = realPathOf(stateDir ?? usual);
  if (!isWithin(site.root, cache) && !isWithin(cache, site.root)) return cache;
  throw badOption(`--state-dir: expected a folder apart from the site, got ${stateDir ?? usual}`);
}

const failed = (source: string, error: Failure): FileResult => ({
  type: "file",
  source,
  status: "failed",
  error,
});

/** Parts the pictures into those to render, and those that cannot be opened. */
function sortOut(
  site: Site,
  sources: string[],
): { kinds: Map<string, Kind>; failures: FileResult[] } {
  const kinds = new Map<string, Kind>();
  const failures: FileResult[] = [];
  for (const source of sources) {
    try {
      const kind = kindOf(site.fileAt(source));
      if (kind !== "animation") kinds.set(source, kind);
    } catch (error) {
      const isMissing = systemCode(error) === "ENOENT";
      const message = isMissing ? "the site has no such file" : unreadable(error).message;
      failures.push(failed(source, { code: "UNREADABLE", message }));
    }
  }
  return { kinds, failures };
}

function withPages(result: FileResult, pages: Pages): FileResult {
  if (!result.error) return result;
  const [first, ...others] = pages.users.get(result.source) ?? [];
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  const message = `${result.error.message} (on the page ${first}${more})`;
  return { ...result, error: { ...result.error, message } };
}

/** Yields a result for each picture, and then the summary. `settings.input` is the site. */
export async function* rewriteSite(
  settings: Settings,
  hooks: Hooks = {},
): AsyncGenerator<RunEvent> {
  const startedAt = performance.now();
  const [folder] = [settings.input ?? []].flat();
  if (folder === undefined) throw badOption("html: expected a site's folder, got nothing");
  checkSettings(settings);
  const site = new Site(folder, settings.baseUrl);
  const cache = cacheFolder(site, settings);
  const paths = site.pages();
  const pages = new Pages(site);

  for (const page of paths) {
    if (hooks.signal?.aborted) break;
    pages.read(page);
    // Makes room for a signal.
    await setImmediate();
  }
  const { kinds, failures } = sortOut(site, [...pages.users.keys()].filter(pathFilter(settings)));

  const publish = publisher(site, cache);
  const published = new Map<string, Output[]>();
  async function withOutputsInSite(result: RunEvent): Promise<RunEvent> {
    if (result.type !== "file" || !result.outputs || settings.dryRun) return result;
    try {
      const outputs = candidatesOf(result, kinds.get(result.source), settings.presets);
      for (const output of outputs) if (output.path !== result.source) await publish(output);
      published.set(result.source, outputs);
      return { ...result, outputs };
    } catch (error) {
      return failed(result.source, toFailure(error, "WRITE_FAILED"));
    }
  }

  const summary = emptySummary();
  function counted(result: FileResult): FileResult {
    count(summary, result);
    return withPages(result, pages);
  }

  const events = run(
    { ...settings, ...IGNORED, input: site.root, fromList: [...kinds.keys()], output: cache },
    { ...hooks, onStart: (total = 0) => hooks.onStart?.(total + failures.length) },
  );
  const [errors, notes]: [Failure[], string[]] = [[], []];
  for await (const event of sideBySide(events, withOutputsInSite)) {
    if (event.type === "file") yield counted(event);
    else {
      errors.push(...(event.errors ?? []));
      notes.push(...(event.notes ?? []));
    }
  }
  yield* failures.map(counted);

  let rewritten = 0;
  const rewrite = async (page: string) => !hooks.signal?.aborted && pages.rewrite(page, published);
  for await (const isChanged of sideBySide(paths, rewrite)) if (isChanged) rewritten++;
  errors.push(...pages.errors);
  if (!settings.dryRun) notes.push(`rewrote ${rewritten} of ${paths.length} pages`);
  const seconds = Math.round(performance.now() - startedAt) / 1000;
  yield { ...summary, seconds, notes, ...(errors.length > 0 && { errors }) };
}
