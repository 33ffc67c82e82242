import { createRequire } from "node:module";

export type PathTest = (path: string) => boolean;

/**
 * Matches as .gitignore does: a glob without a slash applies at any depth, and one that matches a
 * folder takes all that is in it. Letter case and Unicode form are ignored.
 */
export function matchesAny(globs: readonly string[], { dot = true } = {}): PathTest {
  if (globs.length === 0) return () => false;
  const patterns = globs.flatMap((glob) => {
    const bare = glob.normalize().replace(/\/+$/, "");
    const anchored = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
    return [anchored, `${anchored}/**`];
  });
  return globTest(patterns, dot);
}

export function globTest(patterns: string[], dot = true): PathTest {
  // In a folder's name, "(2024)" is text and not a group.
  const literal = patterns.map((glob) => glob.replace(/(?<![\\?*+@!])\(([^()|]*)\)/g, "\\($1\\)"));
  const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
  const matches = picomatch(literal, { dot, flags: "is", nonegate: true });
  return (path) => matches(path.normalize());
}

export function pathFilter(filters: { include: string[]; exclude: string[] }): PathTest {
  const isIncluded = filters.include.length > 0 ? matchesAny(filters.include) : () => true;
  const isExcluded = matchesAny(filters.exclude);
  return (path) => isIncluded(path) && !isExcluded(path);
}
