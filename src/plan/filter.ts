/** Matches paths against the globs of `--include` and `--exclude`. */
import { createRequire } from "node:module";

export type PathTest = (path: string) => boolean;

/**
 * How many paths one matcher tests before it is replaced. The `ignore` package caches every path
 * that it tests, so its memory would otherwise keep growing.
 */
const MAX_REMEMBERED = 10_000;

/** Expands `{a,b}` and `{1..3}` into separate globs. */
export function expandBraces(glob: string): string[] {
  if (!glob.includes("{")) return [glob];
  const braces: typeof import("braces") = createRequire(import.meta.url)("braces");
  return braces(glob, { expand: true, keepEscaping: true, keepQuotes: true } as object);
}

/**
 * Turns backslashes between folders into slashes, and keeps those that escape a wildcard. On
 * Windows, `\*` and `\?` are never escapes, since no name there can hold `*` or `?`.
 */
export const withSlashes = (glob: string, isWindows = process.platform === "win32"): string =>
  glob.replace(/\\(.?)/gs, (whole, next: string) =>
    (isWindows ? /[[\]{}]/ : /[*?[\]{}()!#\\, ]/).test(next) ? whole : `/${next}`,
  );

/**
 * Returns a function that tests a path against the globs, by the rules of a .gitignore. It also
 * expands brace lists, and ignores letter case and Unicode form. To test a folder, end its path
 * with a slash.
 */
export function matchesAny(globs: readonly string[]): PathTest {
  if (globs.length === 0) return () => false;
  const ignore: typeof import("ignore") = createRequire(import.meta.url)("ignore");
  // Unlike in a .gitignore, a leading ./ means the top of the input, and # does not start a
  // comment.
  const lines = globs
    .map((glob) => withSlashes(glob))
    .flatMap(expandBraces)
    .map((glob) =>
      glob
        .normalize()
        .replace(/^(!?)\.\//, "$1/")
        .replace(/^#/, "\\#"),
    );
  let [matcher, asked] = [ignore(), 0];
  return (path) => {
    if (asked++ % MAX_REMEMBERED === 0) matcher = ignore({ allowRelativePaths: true }).add(lines);
    // Git's wildcards match a line break in a name, but those of the `ignore` package do not. So
    // each line break is first replaced with a character that they do match.
    return matcher.ignores(path.normalize().replace(/[\n\r\u2028\u2029]/g, "\ufffd"));
  };
}

export function pathFilter(filters: { include: string[]; exclude: string[] }): PathTest {
  const isIncluded = filters.include.length > 0 ? matchesAny(filters.include) : () => true;
  const isExcluded = matchesAny(filters.exclude);
  return (path) => isIncluded(path) && !isExcluded(path);
}
