import { existsSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import {
  isFileLoadingAllowed,
  normalizePath,
  type Plugin,
  type ResolvedConfig,
  type ViteDevServer,
} from "vite";
import type { Config, ManifestImage } from "../index.ts";
import type { PICTURE_OPTIONS } from "../options/picture.ts";
import { toSettings } from "../options/settings.ts";
import { manifestImage } from "../report/manifest.ts";
import { bySource } from "../report/results.ts";
import { Cache } from "./cache.ts";
import { DevFiles } from "./dev-files.ts";
import { isDenied, reloadOnChange } from "./dev-server.ts";
import { ModuleWriter } from "./modules.ts";
import { forOneOutput, MARKED, optionsFor } from "./query.ts";
import { rewriteHtml, rewriteScript, styleAlias } from "./references.ts";

type Shared = "include" | "exclude" | "presets" | "placeholder" | "jobs" | "timeout" | "maxPixels";

export interface PluginOptions
  extends Pick<Config, Exclude<keyof typeof PICTURE_OPTIONS, "name"> | Shared> {
  /** The folder that `virtual:thumbs` lists, from Vite's root. */
  input?: string;
  /** By default `thumbs` in Vite's cache folder. */
  cacheDir?: string;
}

const VIRTUAL = "virtual:thumbs";
const RESOLVED = `\0${VIRTUAL}`;
const IN_QUERY = /[?&]thumbs\b/;
const LEFT_IN_STYLE = /url\(["']?(\/(?!\/)[^"')]*[?&]thumbs)\b/;

const FOR_THE_WEB: Config = { size: "400x,800x,1600x", format: "webp,auto" };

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
  toSettings({ ...FOR_THE_WEB, ...given, include, exclude });
  const devFiles = new DevFiles();
  /** Files that outputs depend on, but that Vite's module graph does not know of. */
  const unlisted = new Set<string>();
  let config: ResolvedConfig;
  let options: Config;
  let cache: Cache;
  let server: ViteDevServer | undefined;
  const fromRoot = (path: string): string => normalizePath(resolve(config.root, path));

  function watch(file: string): string {
    unlisted.add(file);
    server?.watcher.add(file);
    return file;
  }

  function withLogoResolved<T extends Pick<Config, "watermark">>(some: T): T {
    const { watermark } = some;
    return watermark ? { ...some, watermark: watch(fromRoot(watermark)) } : some;
  }

  async function renderOne(file: string, query: string): Promise<string> {
    const { folder, image } = await cache.ofFile(file, forOneOutput(optionsFor(query, options)));
    return normalizePath(join(folder, image.outputs[0].path));
  }

  async function renderReference(path: string, query: string): Promise<string> {
    const file = fromRoot(path);
    if (isDenied(config, file)) throw new Error(`${file} is under server.fs.deny`);
    return renderOne(watch(file), query);
  }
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
      // The dev server would serve these from the cache folder.
      if (isDenied(config, fromRoot(join(input, source))))
        for (const { path } of outputs) rmSync(join(folder, path), { force: true });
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

    configureServer(started) {
      server = started;
      server.middlewares.use(devFiles.middleware);
      reloadOnChange(server, unlisted, RESOLVED, input === undefined ? undefined : fromRoot(input));
    },

    buildStart() {
      // By now Vite has set up the aliases of imports, so this one applies to style sheets alone.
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
          if (input !== undefined && !server) this.addWatchFile(fromRoot(input));
          return writer.exporting(await listing(writer));
        }
        const [, path, query] = MARKED.exec(id) ?? [];
        if (!path) return undefined;
        const file = fromRoot(path);
        const isForBrowser =
          config.command === "serve" && this.environment.config.consumer === "client";
        if (isForBrowser && !isFileLoadingAllowed(this.environment.config, file))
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
          const file = resolve(dirname(id), path);
          // The text may be in a comment.
          if (!existsSync(file)) return undefined;
          return `./${normalizePath(relative(dirname(id), await renderReference(file, query)))}`;
        });
        return rewritten === code ? undefined : { code: rewritten, map: null };
      },
    },

    transformIndexHtml: {
      order: "pre",
      async handler(html, { filename }) {
        if (!IN_QUERY.test(html)) return undefined;
        return rewriteHtml(html, async (path, query) => {
          const from = path.startsWith("/")
            ? [config.publicDir || config.root, config.root]
            : [dirname(filename)];
          const file = from.map((folder) => join(folder, path)).find(existsSync);
          if (!file) throw new Error(`cannot find ${path}, which ${filename} refers to`);
          const output = await renderReference(file, query);
          // In either case Vite adds the base.
          return server
            ? devFiles.urlOf(output, "/")
            : `./${normalizePath(relative(dirname(filename), output))}`;
        });
      },
    },

    buildEnd() {
      if (!server) for (const file of unlisted) this.addWatchFile(file);
    },

    generateBundle: {
      order: "post",
      handler(_, bundle) {
        for (const file of Object.values(bundle)) {
          if (file.type !== "asset" || !/\.(css|html)$/.test(file.fileName)) continue;
          const [, url] = LEFT_IN_STYLE.exec(`${file.source}`) ?? [];
          if (url)
            this.warn(
              `${url} is not resized: Vite lets no plugin see a url() into the public folder`,
            );
        }
      },
    },
  };
}
