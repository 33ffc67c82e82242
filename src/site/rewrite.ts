/**
 * `thumbs html`. It reads a site's pages, converts their pictures into a cache, copies the useful
 * outputs into the site, rewrites the pages, and prunes if asked to.
 */
import { type Failure, toFailure } from "../basics/errors.ts";
import { badOption, type Settings } from "../options/settings.ts";
import type { FileResult, RunEvent } from "../report/results.ts";
import { notesOf, type SiteSummary, useFigures } from "../report/site-figures.ts";
import { count, emptySummary } from "../run/counter.ts";
import type { Hooks } from "../run/hooks.ts";
import { run } from "../run/run.ts";
import { pictureOf, type SitePictures } from "./candidates.ts";
import { SiteWriter } from "./files.ts";
import { SiteOriginals } from "./originals.ts";
import { SitePages } from "./pages.ts";
import { type PictureUse, sitePresets } from "./presets.ts";
import { pruneSite } from "./prune.ts";
import { BuiltSite } from "./site.ts";

export { SITE_DEFAULTS } from "./presets.ts";

const failed = (source: string, error: Failure): FileResult => ({
  type: "file",
  source,
  status: "failed",
  error,
});

function siteOf({ input, presets, baseUrl, stateDir }: Settings): BuiltSite {
  const [folder] = [input ?? []].flat();
  if (folder === undefined) throw badOption("html: expected a site's folder, got nothing");
  // Require `{hash}` in output names, because only such a name is sure not to clash with one of the
  // site's own files.
  const unhashed = presets.find(({ name }) => !name?.includes("{hash}"));
  if (unhashed) throw badOption(`--name: expected {hash} in it for html, got ${unhashed.name}`);
  return new BuiltSite(folder, baseUrl, stateDir);
}

/** Yields a result for each picture, and then the summary. `settings.input` is the site. */
export async function* rewriteSite(
  settings: Settings,
  hooks: Hooks = {},
): AsyncGenerator<RunEvent | SiteSummary> {
  const startedAt = performance.now();
  const { signal } = hooks;
  const site = siteOf(settings);
  const writer = new SiteWriter(site, settings);
  const pages = new SitePages(site, writer, { ...settings, signal });
  await pages.read();
  const images = [...pages.scans.values()].flatMap((scan) => scan.images);
  const { backgrounds } = pages.styles;
  const originals = new SiteOriginals(site, images, backgrounds, settings);
  for (const source of originals.facts.keys()) writer.protect(source);

  const pictures: SitePictures = new Map();
  async function published(result: FileResult): Promise<FileResult> {
    if (!result.outputs) return result;
    const { source } = result;
    const use = originals.uses.get(source) as PictureUse;
    const picture = pictureOf(result, originals.factsOf(source), settings.presets, use);
    const used = picture.candidates.concat(picture.background ?? []);
    const outputs = [...new Map(used.map((one) => [one.path, one])).values()];
    try {
      for (const { path } of outputs) if (path !== source) await writer.publish(path);
    } catch (error) {
      return failed(source, toFailure(error, "WRITE_FAILED"));
    }
    pictures.set(source, picture);
    return { ...result, outputs };
  }

  const summary = emptySummary();
  function counted(result: FileResult): FileResult {
    count(summary, result);
    return result.error
      ? { ...result, error: originals.explained(result.source, result.error) }
      : result;
  }

  const { errors } = pages;
  const notes: string[] = [];
  const sources = [...originals.uses.keys()];
  hooks.onStart?.(sources.length);
  const fromList = sources.filter((source) => !originals.factsOf(source).error);
  if (fromList.length > 0) {
    const places = { input: site.root, fromList, output: site.cache, stateDir: undefined };
    const presets = sitePresets(settings.presets, originals.uses);
    const events = run(
      { ...settings, ...places, presets, prune: false },
      { ...hooks, onStart: undefined },
    );
    for await (const event of events) {
      if (event.type === "file") yield counted(await published(event));
      else {
        errors.push(...(event.errors ?? []));
        notes.push(...(event.notes ?? []));
      }
    }
  }
  for (const source of sources) {
    const { error } = originals.factsOf(source);
    if (error) yield counted(failed(source, error));
  }

  await pages.write(pictures);
  if (!settings.dryRun) site.removeLeftovers();
  // Do not prune after an error or an abort. A page that was not read or not written may still use
  // any of the files.
  if (settings.prune && errors.length === 0 && !signal?.aborted)
    summary.pruned = await pruneSite(site, pages, pictures, writer);
  else if (settings.prune && errors.length > 0)
    notes.push("nothing was pruned, because of the errors above");

  const figures = {
    pages: pages.paths.length,
    pagesChanged: pages.changed,
    ...useFigures(images, backgrounds, pictures),
    withLocation: [...originals.facts.keys()].filter((one) => originals.factsOf(one).hasLocation),
  };
  if (!signal?.aborted) notes.push(...notesOf(figures, settings.dryRun));
  const seconds = Math.round(performance.now() - startedAt) / 1000;
  yield { ...summary, seconds, notes, site: figures, ...(errors.length > 0 && { errors }) };
}
