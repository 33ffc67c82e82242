import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Plugin, ResolvedConfig, ViteDevServer } from "vite";
import { isWithin } from "../basics/paths.ts";
import { isImageName } from "../image/decoders/table.ts";
import type { Config, ManifestImage } from "../index.ts";
import type { PICTURE_OPTIONS } from "../options/picture.ts";
import { toSettings } from "../options/settings.ts";
import { manifestImage } from "../report/manifest.ts";
import { bySource } from "../report/results.ts";
import { Cache, type Cached } from "./cache.ts";
import { assetName, DevFiles } from "./dev-files.ts";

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
const IMPORT = /^(.*)\?((?:[^?]*&)?thumbs(?:[=&][^?]*)?)$/s;
/** What Vite itself adds to a query. */
const NOT_OPTIONS = ["thumbs", "import", "t", "v"];

const FOR_THE_WEB: Config = { size: "400x,800x,1600x", format: "webp,auto" };

/**
 * Lets a page import responsive images: `./a.jpg?thumbs`, `./a.jpg?size=96&fit=cover&thumbs`, or a
 * whole folder as `virtual:thumbs`.
 */
export default function thumbsPlugin({
  input,
  cacheDir,
  include,
  exclude,
  ...given
}: PluginOptions = {}): Plugin {
  const options = { ...FOR_THE_WEB, ...given };
  toSettings({ ...options, include, exclude });
  const devFiles = new DevFiles();
  let config: ResolvedConfig;
  let cache: Cache;
  const inputFolder = (): string => resolve(config.root, input ?? "");

  function forQuery(query: string): Config {
    const pairs = [...new URLSearchParams(query)].filter(([key]) => !NOT_OPTIONS.includes(key));
    const { preset, ...own } = Object.fromEntries(
      pairs.map(([key, value]) => [key, value || true]),
    );
    const { presets = {}, ...base } = options;
    if (preset !== undefined && !Object.hasOwn(presets, `${preset}`))
      throw new Error(`no preset is called ${preset}`);
    // An import names its file, so no glob may leave it out.
    return { ...base, ...presets[`${preset}`], ...own, include: [], exclude: [] };
  }

  return {
    name: "thumbs",
    enforce: "pre",

    configResolved(resolved) {
      config = resolved;
      cache = new Cache(
        config.root,
        cacheDir ? resolve(config.root, cacheDir) : join(config.cacheDir, "thumbs"),
      );
    },

    configureServer(server) {
      server.middlewares.use(devFiles.middleware);
      if (input !== undefined) reloadOnChange(server, inputFolder());
    },

    resolveId: {
      filter: { id: /^virtual:thumbs$/ },
      handler: (id) => (id === VIRTUAL ? RESOLVED : undefined),
    },

    load: {
      filter: { id: /thumbs/ },
      async handler(id) {
        const urlOf = (file: string): string => {
          if (config.command === "serve")
            return devFiles.urlOf(file, (config.server.origin ?? "") + config.base);
          // Vite replaces this with the hashed URL, under its `base`.
          return `__VITE_ASSET__${this.emitFile({ type: "asset", name: assetName(file), source: readFileSync(file) })}__`;
        };
        const imagesOf = ({ folder, results }: Cached): [string, ManifestImage][] =>
          results.toSorted(bySource).flatMap((result) => {
            if (result.status === "failed") this.error(`${result.source}: ${result.error.message}`);
            if (result.error) this.warn(`${result.source}: ${result.error.message}`);
            return result.outputs
              ? [[result.source, manifestImage(result, (path) => urlOf(join(folder, path)))]]
              : [];
          });
        const asModule = (value: unknown) => ({
          code: `export default ${JSON.stringify(value)}`,
          map: null,
          moduleType: "js",
        });

        if (id === RESOLVED) {
          if (input === undefined) this.error(`${VIRTUAL} needs the plugin's input option`);
          if (config.command === "build") this.addWatchFile(inputFolder());
          return asModule(
            Object.fromEntries(
              imagesOf(await cache.ofFolder(inputFolder(), { ...options, include, exclude })),
            ),
          );
        }
        const [, file, query] = IMPORT.exec(id) ?? [];
        if (!file) return undefined;
        if (
          config.command === "serve" &&
          !config.server.fs.allow.some((folder) => isWithin(folder, file)) &&
          config.server.fs.strict
        ) {
          this.error(`${file} is outside server.fs.allow`);
        }
        this.addWatchFile(file);
        const [image] = imagesOf(await cache.ofFile(file, forQuery(query)));
        return image ? asModule(image[1]) : this.error(`${file} is not an image that thumbs reads`);
      },
    },
  };
}

function reloadOnChange(server: ViteDevServer, folder: string): void {
  server.watcher.add(folder).on("all", (_, path) => {
    const listing = server.moduleGraph.getModuleById(RESOLVED);
    if (!listing || !isWithin(folder, path) || !isImageName(path)) return;
    server.moduleGraph.invalidateModule(listing);
    server.ws.send({ type: "full-reload" });
  });
}
