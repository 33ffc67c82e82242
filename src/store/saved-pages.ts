/**
 * The folder of `--save-pages`. Its own journal holds the hash of each saved page, so that a later
 * crawl replaces a page that has changed on the server, but not one that the user has edited.
 */
import { shortHash } from "../basics/hash.ts";
import { GuardedFolder } from "./guarded-folder.ts";
import { openStore } from "./open.ts";
import type { StoreOptions } from "./store.ts";

export interface SavedPages {
  /**
   * Saves a page at `key`, a path relative to the folder with `/` as the separator. Throws if a
   * file is already there that must not be replaced.
   */
  save(key: string, html: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

export async function openSavedPages(path: string, options: StoreOptions): Promise<SavedPages> {
  const store = await openStore(path, [], options);
  const { journal, scratch } = store;
  const folder = new GuardedFolder(path, { ...options, scratch });
  await store.begin();
  return {
    async save(key, html) {
      const hash = shortHash(html);
      const earlier = journal.noteOn("page", key)?.split(" ") ?? [];
      // Both the old and the new hash are recorded before the write. If the run is killed during
      // the write, either version may be on the disk.
      if (earlier.length > 0) journal.note("page", key, [...new Set([...earlier, hash])].join(" "));
      await folder.write(key, html, { earlier });
      journal.note("page", key, hash);
    },
    close: () => store.close(),
  };
}
