/** A built site's folder: which URL is which file, and the checks that keep all access inside. */
import { realpathSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { unescape as decode } from "node:querystring";
import fastGlob from "fast-glob";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import { isFolder } from "../basics/files.ts";
import { remove } from "../basics/move.ts";
import { isWithin, realPathOf } from "../basics/paths.ts";
import { badOption } from "../options/settings.ts";
import { encodePath, urlsUnder } from "../report/urls.ts";

/** Stands in where `--base-url` names no host. No real URL has it. */
const NO_HOST = "https://site.invalid";

const LEFTOVER = `**/.thumbs-*${"?".repeat(8)}-????-????-????-${"?".repeat(12)}`;

/** Links are not followed: what they lead to is either listed anyway, or outside. */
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

export class Site {
  /** Both are real paths. */
  readonly root: string;
  readonly cache: string;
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

  /** A killed run's temporary files are in the cache, or in the site if that is on another disk. */
  removeLeftovers(): void {
    for (const root of [this.root, this.cache])
      for (const path of filesIn(root, [LEFTOVER])) remove(join(root, path));
  }

  urlOf(path: string): URL {
    return new URL(encodePath(path), this.home);
  }

  /** The path in the site that a reference leads to, or undefined if another site serves it. */
  pathOf(reference: string, base: URL | string): string | undefined {
    const url = URL.parse(reference, String(base));
    if (url?.host !== this.home.host) return undefined;
    const [path, home] = [url, this.home].map(({ pathname }) => posix.normalize(decode(pathname)));
    return path.startsWith(home) ? path.slice(home.length) : undefined;
  }

  /** Gives references to paths that are absolute, from the root or relative, as `model` is. */
  referencesLike(model: string, base: string): (path: string) => string {
    const { href, pathname } = this.home;
    if (URL.canParse(model) || /^\s*[/\\]{2}/.test(model)) return urlsUnder(href);
    if (/^\s*[/\\]/.test(model)) return urlsUnder(pathname);
    const [from, home] = [new URL(".", base).pathname, pathname].map((one) => decode(one));
    return (path) => encodePath(posix.relative(from, home + path));
  }

  /** Where a file really is. Throws if it is missing, or a link leads out of the site. */
  fileAt(path: string): string {
    return this.inside(realpathSync.native(join(this.root, path)), "UNREADABLE");
  }

  /** The same, for a folder that is about to be written to. */
  folderAt(path: string): string {
    return this.inside(realPathOf(join(this.root, path)), "UNSAFE_OUTPUT");
  }

  private inside(real: string, code: ThumbsError["code"]): string {
    if (isWithin(this.root, real)) return real;
    throw new ThumbsError(code, "a link leads out of the site");
  }
}
