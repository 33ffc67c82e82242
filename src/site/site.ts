/** A built site's folder. It maps URLs to files, and keeps every read and write inside the folder. */
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { unescape as decode } from "node:querystring";
import fastGlob from "fast-glob";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import { isFolder } from "../basics/files.ts";
import { remove } from "../basics/move.ts";
import { isWithin, realPathOf } from "../basics/paths.ts";
import { badOption } from "../options/settings.ts";
import { encodePath, urlsUnder } from "../report/urls.ts";

/**
 * A placeholder host, used when `--base-url` does not include a host. No real URL can have this
 * host.
 */
const NO_HOST = "https://site.invalid";

/** Matches the temporary files of thumbs, whose names end in a UUID. */
const LEFTOVER = `**/.thumbs-*${"?".repeat(8)}-????-????-????-${"?".repeat(12)}`;

/**
 * Lists the files under `cwd` that match the globs. Symbolic links are not followed, since a link's
 * target is either inside the folder and listed anyway, or outside the folder.
 */
export function filesIn(cwd: string, globs: string[]): string[] {
  const ignore = ["**/node_modules", "**/.git", "**/.thumbs"];
  const options = { cwd, ignore, dot: true, caseSensitiveMatch: false, followSymbolicLinks: false };
  try {
    return fastGlob.sync(globs, options).sort();
  } catch (error) {
    const { path } = error as NodeJS.ErrnoException;
    throw new ThumbsError("BAD_INPUT", `cannot list ${path}: ${reasonOf(error)}`);
  }
}

export class BuiltSite {
  /** The absolute path of the site's folder, with symbolic links resolved. */
  readonly root: string;
  /** The folder that keeps outputs between builds, with links resolved. */
  readonly cache: string;
  /** The URL at which `root` is served. */
  private readonly home: URL;

  constructor(folder: string, baseUrl = "/", stateDir?: string) {
    this.root = realPathOf(folder);
    if (!isFolder(this.root)) {
      throw new ThumbsError("BAD_INPUT", `html: expected a built site's folder, got ${folder}`);
    }
    const home = URL.parse(baseUrl.replace(/\/?$/, "/"), NO_HOST);
    if (!home?.host) throw badOption(`--base-url: expected a URL or a path, got ${baseUrl}`);
    this.home = home;
    const cache = stateDir ?? join(dirname(this.root), ".cache", "thumbs", basename(this.root));
    this.cache = realPathOf(cache);
    if (isWithin(this.root, this.cache) || isWithin(this.cache, this.root))
      throw badOption(`--state-dir: expected a folder apart from the site, got ${cache}`);
  }

  /**
   * Removes the temporary files that a killed run left in the cache or the site. The site has such
   * files only if the cache is on another disk.
   */
  removeLeftovers(): void {
    for (const root of [this.root, this.cache])
      for (const path of filesIn(root, [LEFTOVER])) remove(join(root, path));
  }

  /**
   * Guesses the right `--base-url` from the paths of pictures that were not found. For example, a
   * site that is built for `/blog/` refers to `/blog/a.jpg`, while its folder holds `a.jpg`, so the
   * guess is `/blog/`. Returns undefined if no base URL helps to find the pictures.
   */
  baseUrlFor(missing: string[]): string | undefined {
    const folders = missing[0]?.split("/").slice(0, -1) ?? [];
    const prefix = folders
      .map((_, index) => `${folders.slice(0, index + 1).join("/")}/`)
      .filter((start) => missing.every((path) => path.startsWith(start)))
      .find((start) =>
        missing.some((path) => existsSync(join(this.root, path.slice(start.length)))),
      );
    return prefix && this.urlOf(prefix).href.replace(NO_HOST, "");
  }

  urlOf(path: string): URL {
    return new URL(encodePath(path), this.home);
  }

  /** Returns the path in the site that a URL leads to, or undefined if another site serves it. */
  pathOf(reference: string, base: URL | string): string | undefined {
    const url = URL.parse(reference, String(base));
    if (url?.host !== this.home.host) return undefined;
    const [path, home] = [url, this.home].map(({ pathname }) => posix.normalize(decode(pathname)));
    return path.startsWith(home) ? path.slice(home.length) : undefined;
  }

  /**
   * Returns a function that turns a path in the site into a URL of the same form as the URL
   * `model`: a full URL, a path from the root, or a path relative to `base`.
   */
  referencesLike(model: string, base: string): (path: string) => string {
    const { href, pathname } = this.home;
    if (URL.canParse(model) || /^\s*[/\\]{2}/.test(model)) return urlsUnder(href);
    if (/^\s*[/\\]/.test(model)) return urlsUnder(pathname);
    const [from, home] = [new URL(".", base).pathname, pathname].map((one) => decode(one));
    return (path) => encodePath(posix.relative(from, home + path));
  }

  /** Returns a file's path with links resolved. Throws if it is missing, or lies outside the site. */
  fileAt(path: string): string {
    return this.inside(realpathSync.native(join(this.root, path)), "UNREADABLE");
  }

  /** Throws if writing into this folder would follow a link out of the site. */
  checkFolder(path: string): void {
    this.inside(realPathOf(join(this.root, path)), "UNSAFE_OUTPUT");
  }

  private inside(real: string, code: ThumbsError["code"]): string {
    if (isWithin(this.root, real)) return real;
    throw new ThumbsError(
      code,
      "a link leads out of the site; copy what it points to into the site",
    );
  }
}
