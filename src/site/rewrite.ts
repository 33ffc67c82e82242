/** `thumbs html`: read the pages → run over their pictures → copy into the site → rewrite → prune. */
import { setImmediate } from "node:timers/promises";
import { addTo, remembered } from "../basics/collections.ts";
import { type Failure, systemCode, toFailure, unreadable } from "../basics/errors.ts";
import { inspectOriginal, type Original } from "../image/original.ts";
import type { Config } from "../options/schema.ts";
import { badOption, type Settings } from "../options/settings.ts";
import { pathFilter } from "../plan/filter.ts";
import type { Size } from "../plan/recipe.ts";
import type { FileResult, RunEvent } from "../report/results.ts";
import { notesOf, type SiteSummary, tagFigures } from "../report/site-figures.ts";
import { count, emptySummary } from "../run/counter.ts";
import type { Hooks } from "../run/hooks.ts";
import { run } from "../run/run.ts";
import { pictureOf } from "./candidates.ts";
import { publish } from "./files.ts";
import { newTexts, type Pictures } from "./markup.ts";
import { Pages } from "./pages.ts";
import type { PageTag } from "./scan.ts";
import { Site } from "./site.ts";

/** With one format no `<picture>` is needed, so selectors such as `p > img` keep matching. */
export const SITE_DEFAULTS: Config = {
  size: "400x,800x,1200x,1600x",
  format: "webp",
  name: "{dir}/{name}-{srcext}-{width}-{hash}.{ext}",
};

const withoutNarrower = (sizes: Size[]): Size[] =>
  sizes.filter(
    (a) => !sizes.some((b) => a.height === b.height && Number(b.width) > Number(a.width)),
  );

const failed = (source: string, error: Failure): FileResult => ({
  type: "file",
  source,
  status: "failed",
  error,
});

type Inspected = Partial<Original> & { failure?: FileResult };

function inspect(site: Site, source: string): Inspected {
  try {
    return inspectOriginal(site.fileAt(source));
  } catch (error) {
    const isMissing = systemCode(error) === "ENOENT";
    const message = isMissing ? "the site has no such file" : unreadable(error).message;
    return { failure: failed(source, { code: "UNREADABLE", message }) };
  }
}

export const siteRewriter = (_given: Config): typeof rewriteSite => rewriteSite;

/** Yields a result for each picture, and then the summary. `settings.input` is the site. */
export async function* rewriteSite(
  settings: Settings,
  hooks: Hooks = {},
): AsyncGenerator<RunEvent | SiteSummary> {
  const startedAt = performance.now();
  const { dryRun, presets } = settings;
  const [folder] = [settings.input ?? []].flat();
  if (folder === undefined) throw badOption("html: expected a site's folder, got nothing");
  // Only a name with the content's hash is sure not to be that of one of the site's own files.
  const unhashed = presets.find(({ name }) => !name?.includes("{hash}"));
  if (unhashed) throw badOption(`--name: expected {hash} in it for html, got ${unhashed.name}`);
  const site = new Site(folder, settings.baseUrl, settings.stateDir);
  const pages = new Pages(site, settings);
  // The waits make room for a signal.
  for (const page of pages.tags.keys())
    await setImmediate(hooks.signal?.aborted || pages.read(page));

  const images = [...pages.tags.values()].flat().filter(({ name }) => name === "img");
  const isIncluded = pathFilter(settings);
  const originals = new Map<string, Inspected>();
  const users = new Map<string, PageTag[]>();
  for (const tag of images) {
    const { source } = tag;
    if (source === undefined) continue;
    const { difference } = remembered(originals, source, () => inspect(site, source));
    tag.reason ??= difference;
    if (!tag.reason && isIncluded(source)) addTo(users, source, tag);
  }
  const failures = [...users.keys()].flatMap((source) => originals.get(source)?.failure ?? []);

  const pictures: Pictures = new Map();
  function published(result: FileResult, hasSizes: boolean): FileResult {
    if (!result.outputs) return result;
    try {
      const { source } = result;
      const picture = pictureOf(result, originals.get(source)?.format, presets, hasSizes);
      for (const one of picture.candidates) if (one.path !== source && !dryRun) publish(site, one);
      pictures.set(source, picture);
      return { ...result, outputs: picture.candidates };
    } catch (error) {
      return failed(result.source, toFailure(error, "WRITE_FAILED"));
    }
  }

  const summary = emptySummary();
  function counted(result: FileResult): FileResult {
    count(summary, result);
    if (!result.error) return result;
    const [first, ...others] = new Set(users.get(result.source)?.map(({ page }) => page));
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    const message = `${result.error.message} (on the page ${first}${more})`;
    return { ...result, error: { ...result.error, message } };
  }

  const { errors } = pages;
  const notes: string[] = [];
  hooks.onStart?.(users.size);
  for (const hasSizes of [false, true]) {
    const fromList = [...users.keys()].filter(
      (one) =>
        !originals.get(one)?.failure && users.get(one)?.some((tag) => tag.sizes) === hasSizes,
    );
    if (fromList.length === 0) continue;
    const places = { input: site.root, fromList, output: site.cache, stateDir: undefined };
    const widest = presets.map((preset) => ({ ...preset, size: withoutNarrower(preset.size) }));
    const events = run(
      { ...settings, ...places, prune: false, presets: hasSizes ? presets : widest },
      { ...hooks, onStart: undefined },
    );
    for await (const event of events) {
      if (event.type === "file") yield counted(published(event, hasSizes));
      else {
        errors.push(...(event.errors ?? []));
        notes.push(...(event.notes ?? []));
      }
    }
  }
  yield* failures.map(counted);

  for (const [page, tags] of pages.tags)
    await setImmediate(
      hooks.signal?.aborted || pages.write(page, tags, newTexts(tags, pictures, site)),
    );
  if (!dryRun) site.removeLeftovers();
  // A page that could not be read, or was not reached, may use any file.
  if (settings.prune && errors.length === 0 && !hooks.signal?.aborted)
    summary.pruned = pages.prune(pictures);
  const withLocation = [...originals.keys()].filter((one) => originals.get(one)?.hasLocation);
  const counts = { pages: pages.tags.size, pagesChanged: pages.changed };
  const figures = { ...counts, ...tagFigures(images, pictures), withLocation };
  if (!hooks.signal?.aborted) notes.push(...notesOf(figures, dryRun));
  const seconds = Math.round(performance.now() - startedAt) / 1000;
  yield { ...summary, seconds, notes, site: figures, ...(errors.length > 0 && { errors }) };
}
