import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Plugin, ResolvedConfig } from "vite";
import * as vite from "vite";
import { remove } from "../basics/move.ts";
import { checkPeerVersion } from "../basics/optional-peer.ts";
import type { Config, ManifestImage } from "../index.ts";
import type { PICTURE_OPTIONS } from "../options/picture.ts";
import { toSettings } from "../options/settings.ts";
import { manifestImage } from "../report/manifest.ts";
import { bySource } from "../report/results.ts";
import { Cache } from "./cache.ts";
import { DevFiles } from "./dev-files.ts";
import { Dependencies, isDenied } from "./dev-server.ts";
import { ModuleWriter } from "./modules.ts";
import { forOneOutput, MARKED, optionsFor } from "./query.ts";
import {
  leftInPublic,
  type RenderReference,
  rewriteHtml,
  rewriteScript,
  styleAlias,
} from "./references.ts";

type Shared = "include" | "exclude" | "presets" | "placeholder" | "jobs" | "timeout" | "maxPixels";

/**
 * The plugin's options. Those about pictures are defaults, which an import's query can override.
 * Unlike the command, the plugin defaults to the sizes `400x,800x,1600x` and the formats
 * `webp,auto`.
 */
export interface PluginOptions
  extends Pick<Config, Exclude<keyof typeof PICTURE_OPTIONS, "name"> | Shared> {
  /**
   * The folder whose pictures `virtual:thumbs` lists, relative to Vite's root.
   * @default undefined
   */
  input?: string;
  /**
   * The folder that keeps outputs between builds.
   * @default "node_modules/.vite/thumbs"
   */
  cacheDir?: string;
}

// Vite is imported as a namespace. With an old Vite that lacks an export, a named import would fail
// before the plugin could check Vite's version.
const { normalizePath } = vite;

const VIRTUAL = "virtual:thumbs";
const RESOLVED = `\0${VIRTUAL}`;
const IN_QUERY = /[?&]thumbs\b/;

const FOR_THE_WEB: Config = { size: "400x,800x,1600x", format: "webp,auto" };

function relativeUrl(referrer: string, file: string): string {
  const path = relative(dirname(referrer), file);
  // On Windows there is no relative path to another drive.
  return isAbsolute(path) ? normalizePath(file) : `./${normalizePath(path)}`;
}

/**
 * Lets a page import responsive images: `./a.jpg?thumbs`, `./a.jpg?size=96&fit=cover&thumbs`, or a
 * whole folder as `virtual:thumbs`. In HTML and CSS, and with `&url`, such a query gives one file.
 */
export default function thumbsPlugin({
  input,
  cacheDir,
  include,
  exclude,
  ...given
}: PluginOptions = {}): Plugin {
  checkPeerVersion("vite", vite.version);
  toSettings({ ...FOR_THE_WEB, ...given, include, exclude });
  const devFiles = new DevFiles();
  const dependencies = new Dependencies();
  let config: ResolvedConfig;
  let options: Config;
  let cache: Cache;
  const isDev = (): boolean => config.command === "serve";
  const fromRoot = (path: string): string => normalizePath(resolve(config.root, path));

  function withLogoResolved<T extends Pick<Config, "watermark">>(some: T): T {
    const { watermark } = some;
    return watermark ? { ...some, watermark: dependencies.watch(fromRoot(watermark)) } : some;
  }

  async function renderOne(file: string, query: string): Promise<string> {
    const { folder, image } = await cache.ofFile(file, forOneOutput(optionsFor(query, options)));
    const [largest] = image.outputs.toSorted((a, b) => b.width - a.width);
    return normalizePath(join(folder, largest.path));
  }

  const renderReference: RenderReference = async ({ path, query, referrer, found }) => {
    const file = fromRoot(
      found ?? join(path.startsWith("/") ? config.root : dirname(referrer), path),
    );
    if (isDenied(config, file)) throw new Error(`${file} is under server.fs.deny`);
    if (!existsSync(dependencies.watch(file)))
      throw new Error(`cannot find ${path}, which ${referrer} refers to`);
    return renderOne(file, query);
  };
  const alias = styleAlias(renderReference);

  async function listing(writer: ModuleWriter): Promise<Record<string, ManifestImage>> {
    if (input === undefined) throw new Error(`${VIRTUAL} needs the plugin's input option`);
    const { folder, results } = await cache.ofFolder(fromRoot(input), {
      ...options,
      include,
      exclude,
    });
    const images: Record<string, ManifestImage> = Object.create(null);
    for (const result of results.toSorted(bySource)) {
      const { source, status, error, outputs = [] } = result;
      // The outputs of a source under `server.fs.deny` are deleted, or the dev server would serve
      // them from the cache.
      if (isDenied(config, fromRoot(join(input, source))))
        for (const { path } of outputs) remove(join(folder, path));
      else if (result.outputs)
        images[source] = manifestImage(result, (path) => writer.urlOf(join(folder, path)));
      else if (status === "failed") throw new Error(`${source}: ${error.message}`);
      else config.logger.warn(`thumbs: ${source}: ${error?.message}`);
    }
    return images;
  }

  return {
    name: "thumbs",
    enforce: "pre",

    configResolved(resolved) {
      config = resolved;
      cache = new Cache(config.root, fromRoot(cacheDir ?? join(config.cacheDir, "thumbs")));
      const presets = Object.entries(given.presets ?? {});
      options = {
        ...FOR_THE_WEB,
        ...withLogoResolved(given),
        presets: Object.fromEntries(presets.map(([name, one]) => [name, withLogoResolved(one)])),
      };
    },

    configureServer(server) {
      server.middlewares.use(devFiles.middleware);
      dependencies.reloadOnChange(server, RESOLVED, input === undefined ? input : fromRoot(input));
    },

    buildStart() {
      // The alias is added only now, after Vite has copied the list of aliases that it uses for
      // imports. That way it applies to style sheets, but not to imports.
      const aliases = this.environment.config.resolve.alias;
      if (!aliases.includes(alias)) aliases.unshift(alias);
    },

    resolveId: {
      filter: { id: /^virtual:thumbs$/ },
      handler: (id) => (id === VIRTUAL ? RESOLVED : undefined),
    },

    load: {
      filter: { id: /thumbs/ },
      async handler(id) {
        const writer = new ModuleWriter(this, config, devFiles);
        if (id === RESOLVED) {
          if (input !== undefined && !isDev()) this.addWatchFile(fromRoot(input));
          return writer.exporting(await listing(writer));
        }
        const [, path, query] = MARKED.exec(id) ?? [];
        if (!path) return undefined;
        const file = fromRoot(path);
        const isForBrowser = isDev() && this.environment.config.consumer === "client";
        if (isForBrowser && !vite.isFileLoadingAllowed(this.environment.config, file))
          this.error(`${file} is outside server.fs.allow, or under server.fs.deny`);
        this.addWatchFile(file);
        if (new URLSearchParams(query).has("url"))
          return writer.exporting(writer.urlOf(await renderOne(file, query)));
        const { folder, image } = await cache.ofFile(file, optionsFor(query, options));
        return writer.exporting(manifestImage(image, (name) => writer.urlOf(join(folder, name))));
      },
    },

    transform: {
      filter: { code: IN_QUERY },
      async handler(code, id) {
        const rewritten = await rewriteScript(code, async (path, query) => {
          // The `new URL()` that was found may be inside a comment, so a missing file is skipped
          // without an error.
          if (!existsSync(dependencies.watch(fromRoot(join(dirname(id), path))))) return undefined;
          return relativeUrl(id, await renderReference({ path, query, referrer: id }));
        });
        return rewritten === code ? undefined : { code: rewritten, map: null };
      },
    },

    transformIndexHtml: {
      order: "pre",
      async handler(html, { filename }) {
        if (!IN_QUERY.test(html)) return undefined;
        return rewriteHtml(html, async (path, query) => {
          const inPublic = path.startsWith("/") && config.publicDir && join(config.publicDir, path);
          const found = inPublic && existsSync(inPublic) ? inPublic : undefined;
          const output = await renderReference({ path, query, referrer: filename, found });
          // Neither URL includes Vite's `base`, because Vite adds it afterwards.
          return isDev() ? devFiles.urlOf(output, "/") : relativeUrl(filename, output);
        });
      },
    },

    buildEnd() {
      if (!isDev()) for (const file of dependencies.files) this.addWatchFile(file);
    },

    generateBundle: {
      order: "post",
      handler(_, bundle) {
        for (const path of leftInPublic(bundle, config))
          this.warn(
            `${path} is not resized, because Vite does not pass a url() in the public folder to plugins; move the picture out of that folder`,
          );
      },
    },
  };
}
