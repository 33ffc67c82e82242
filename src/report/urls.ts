/**
 * Percent-encodes a path, including the characters that would end a URL in a `srcset` or in CSS's
 * `url()`. The `@` of `a@2x.jpg` stays, since servers that use `decodeURI` do not decode `%40`.
 */
export const encodePath = (path: string): string =>
  encodeURIComponent(path)
    .replace(/%2F|%40/g, decodeURIComponent)
    .replace(/['()]/g, (one) => `%${one.charCodeAt(0).toString(16)}`);

/** Returns a function that gives the URL of a path in a folder which is served at `baseUrl`. */
export function urlsUnder(baseUrl = ""): (path: string) => string {
  const base = baseUrl.replace(/\s/g, encodeURIComponent).replace(/([^/])$/, "$1/");
  return (path) => base + encodePath(path);
}
