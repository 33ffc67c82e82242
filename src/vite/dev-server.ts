import { existsSync } from "node:fs";
import type { ResolvedConfig, ViteDevServer } from "vite";
import * as vite from "vite";
import { isWithin } from "../basics/paths.ts";
import { isPictureName } from "../plan/input-formats.ts";

/** For a file that the project itself names, which `server.fs.allow` does not restrict. */
export function isDenied(config: ResolvedConfig, file: string): boolean {
  const fs = { ...config.server.fs, allow: [file] };
  const widened = { ...config.environments.client, ...config, server: { ...config.server, fs } };
  return config.command === "serve" && !vite.isFileLoadingAllowed(widened, file);
}

/** Files that outputs depend on, but that Vite's module graph does not know of. */
export class Dependencies {
  readonly files = new Set<string>();
  /** When one of these appears, the reload clears Vite's error overlay. */
  private readonly missing = new Set<string>();
  private server?: ViteDevServer;

  watch(file: string): string {
    this.files.add(file);
    if (!existsSync(file)) this.missing.add(file);
    this.server?.watcher.add(file);
    return file;
  }

  /** Also follows the folder that the module `listingId` lists. */
  reloadOnChange(server: ViteDevServer, listingId: string, folder?: string): void {
    this.server = server;
    server.watcher.add([...this.files, ...(folder ? [folder] : [])]).on("all", (event, path) => {
      const listing = server.moduleGraph.getModuleById(listingId);
      if (this.isAffectedBy(event, vite.normalizePath(path))) server.moduleGraph.invalidateAll();
      else if (listing && folder && isWithin(folder, path) && isPictureName(path))
        server.moduleGraph.invalidateModule(listing);
      else return;
      server.ws.send({ type: "full-reload" });
    });
  }

  private isAffectedBy(event: string, file: string): boolean {
    // A file that was there all along is "added" too, when the watcher first hears of it.
    if (event === "add") return this.missing.delete(file);
    if (!this.files.has(file)) return false;
    if (event === "unlink") {
      this.missing.add(file);
      // Outside the root, the watcher forgets a file that is deleted.
      this.server?.watcher.add(file);
    }
    return true;
  }
}
