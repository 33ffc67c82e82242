import { readFile, statSync } from "node:fs";
import { basename } from "node:path";
import type { Connect } from "vite";
import { shortHash } from "../basics/hash.ts";
import { splitName } from "../basics/paths.ts";
import { formatOfExtension } from "../plan/extensions.ts";
import { mimeTypeOf } from "../report/mime-type.ts";

const PREFIX = "@thumbs/";

/**
 * Serves cached files from the dev server. It serves only the files for which `urlOf` has returned
 * a URL.
 */
export class DevFiles {
  private readonly byToken = new Map<string, string>();

  /**
   * Returns a URL that serves the file. The URL changes whenever the file does, so a browser never
   * shows an old version.
   */
  urlOf(file: string, base: string): string {
    const token = shortHash(file + statSync(file).mtimeMs);
    this.byToken.set(token, file);
    return `${base}${PREFIX}${token}/${assetName(file)}`;
  }

  readonly middleware: Connect.NextHandleFunction = (request, response, next) => {
    const file = this.byToken.get(request.url?.split(`/${PREFIX}`)[1]?.split("/")[0] ?? "");
    if (!file) return next();
    readFile(file, (error, data) => {
      if (error) return next(error);
      response.setHeader("Content-Type", mediaType(file));
      response.end(data);
    });
  };
}

/**
 * Returns a cached file's MIME type. If the extension is not that of a format that thumbs encodes,
 * the file is taken to be SVG, since only an SVG source that was kept as SVG has such an extension.
 */
export const mediaType = (file: string): string =>
  mimeTypeOf(formatOfExtension(splitName(basename(file)).extension) ?? "svg");

/**
 * Returns a file's name with `_` in place of every character that is not safe in a URL. That
 * includes commas, which Vite would not encode and which would break a `srcset`.
 */
export const assetName = (file: string): string => basename(file).replace(/[^\w.-]/g, "_");
