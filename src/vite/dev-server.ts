import { isFileLoadingAllowed, normalizePath, type ResolvedConfig, type ViteDevServer } from "vite";
import { isWithin } from "../basics/paths.ts";
import { isPictureName } from "../plan/input-formats.ts";

/** For a file that the project itself names, which `server.fs.allow` does not restrict. */
export function isDenied(config: ResolvedConfig, file: string): boolean {
  const fs = { ...config.server.fs, allow: [file] };
  const widened = { ...config.environments.client, ...config, server: { ...config.server, fs } };
  return config.command === "serve" && !isFileLoadingAllowed(widened, file);
}

/** Follows `files`, which Vite's module graph does not know of, and the folder that a module lists. */
export function reloadOnChange(
  server: ViteDevServer,
  files: Set<string>,
  listingId: string,
  folder?: string,
): void {
  server.watcher.add([...files, ...(folder ? [folder] : [])]).on("all", (event, path) => {
    const listing = server.moduleGraph.getModuleById(listingId);
    // A file is "added" when the watcher first hears of it.
    if (event !== "add" && files.has(normalizePath(path))) server.moduleGraph.invalidateAll();
    else if (listing && folder && isWithin(folder, path) && isPictureName(path))
      server.moduleGraph.invalidateModule(listing);
    else return;
    server.ws.send({ type: "full-reload" });
  });
}
