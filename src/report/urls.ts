/** Also encodes what would end a URL in a `srcset`, or in CSS's `url()`. */
export const encodePath = (path: string): string =>
  encodeURIComponent(path)
    .replaceAll("%2F", "/")
    .replace(/['()]/g, (one) => `%${one.charCodeAt(0).toString(16)}`);

/** Gives the URLs of paths in a folder that is served at `baseUrl`. */
export function urlsUnder(baseUrl = ""): (path: string) => string {
  const base = baseUrl.replace(/\s/g, encodeURIComponent).replace(/([^/])$/, "$1/");
  return (path) => base + encodePath(path);
}
