import { existsSync } from "node:fs";
import type { ResolvedConfig, ViteDevServer } from "vite";
import * as vite from "vite";
import { isWithin } from "../basics/paths.ts";
import { isPictureName } from "../plan/input-formats.ts";

/**
 * Whether the dev server's `server.fs.deny` forbids this file. `server.fs.allow` is ignored,
 * because this function checks only files that the project's own code or config refers to.
 */
export function isDenied(config: ResolvedConfig, file: string): boolean {
  const fs = { ...config.server.fs, allow: [file] };
  const widened = { ...config.environments.client, ...config, server: { ...config.server, fs } };
  return config.command === "serve" && !vite.isFileLoadingAllowed(widened, file);
}

/** Watches the files that outputs depend on but that Vite's module graph lacks, such as a logo. */
export class Dependencies {
  readonly files = new Set<string>();
  /**
   * Watched files that do not exist. When one appears, the page is reloaded to clear Vite's error.
   */
  private readonly missing = new Set<string>();
  private server?: ViteDevServer;

  watch(file: string): string {
    this.files.add(file);
    if (!existsSync(file)) this.missing.add(file);
    this.server?.watcher.add(file);
    return file;
  }

  /**
   * Reloads the page when a watched file or a picture in `folder` changes. `listingId` is the id of
   * the virtual module that lists that folder.
   */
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
    // The watcher also reports "add" for an existing file when it starts to watch it. So "add"
    // counts as a change only for a file that was missing.
    if (event === "add") return this.missing.delete(file);
    if (!this.files.has(file)) return false;
    if (event === "unlink") {
      this.missing.add(file);
      // The watcher forgets a deleted file that lies outside Vite's root, so it is added again.
      this.server?.watcher.add(file);
    }
    return true;
  }
}
