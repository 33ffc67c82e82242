/**
 * Writes the JavaScript module for an imported picture, with URLs that suit the dev server, a build
 * or a library build.
 */
import { readFileSync } from "node:fs";
import type { ResolvedConfig, Rollup } from "vite";
import { assetName, type DevFiles, mediaType } from "./dev-files.ts";

const INLINED = /__THUMBS_INLINED_(\d+)__/g;

export class ModuleWriter {
  private readonly inlined: string[] = [];

  constructor(
    private readonly context: Pick<Rollup.PluginContext, "emitFile">,
    private readonly config: ResolvedConfig,
    private readonly devFiles: DevFiles,
  ) {}

  urlOf(file: string): string {
    const { command, server, base, build } = this.config;
    if (command === "serve") return this.devFiles.urlOf(file, (server.origin ?? "") + base);
    const source = readFileSync(file);
    // A library cannot know where its files will be served, so they become data URLs, as Vite's own
    // assets do.
    if (build.lib) {
      const url = `data:${mediaType(file)};base64,${source.toString("base64")}`;
      return `__THUMBS_INLINED_${this.inlined.push(url) - 1}__`;
    }
    // Vite replaces this marker with the asset's final URL.
    return `__VITE_ASSET__${this.context.emitFile({ type: "asset", name: assetName(file), source })}__`;
  }

  /**
   * Returns a module whose default export is `value`. Data URLs go in an array at the top of the
   * module, so that each is written once although it appears in both `outputs` and `srcset`.
   */
  exporting(value: unknown): { code: string; map: null; moduleType: "js" } {
    const table =
      this.inlined.length > 0 ? `const inlined = ${JSON.stringify(this.inlined)};\n` : "";
    const literal = JSON.stringify(value).replace(INLINED, '"+inlined[$1]+"');
    return { code: `${table}export default ${literal}`, map: null, moduleType: "js" };
  }
}
