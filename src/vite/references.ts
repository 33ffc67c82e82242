/**
 * Handles `?thumbs` in HTML, CSS and `new URL()`. Vite copies the pictures that these refer to
 * without calling any plugin's `load` hook. So each reference is rewritten to point at the rendered
 * file before Vite reads it.
 */
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import escapeHtml from "escape-html";
import type { Alias, Plugin, ResolvedConfig, Rollup } from "vite";
import { candidatesOf } from "../sources/web/srcset.ts";
import { MARKED } from "./query.ts";

/** Returns the URL that replaces a reference, or undefined to leave the reference as it is. */
export type Replace = (path: string, query: string) => Promise<string | undefined>;

/** Renders the picture that a reference names, and returns the path of the output. */
export type RenderReference = (reference: {
  path: string;
  query: string;
  /** The file that holds the reference. */
  referrer: string;
  /** The picture's file, if the caller has already found it, as through an alias. */
  found?: string;
}) => Promise<string>;

interface Edit {
  start: number;
  end: number;
  text: Promise<string | undefined>;
}

const REMOTE = /^([a-z][a-z\d+.-]*:|\/\/)/i;
/** The attributes in which Vite looks for assets. */
const ASSET_ATTRIBUTE =
  /^(\w+ (src|srcset|poster)|link (href|imagesrcset)|image (xlink:)?href|meta content|object data)$/;
const STYLE_URL = /url\(["']?([^"'()?]+)(\?[^"'()]*?\bthumbs)\b/g;
const NEW_URL = /(?<=\bnew\s+URL\s*\(\s*(["'`]))\.[^"'`$\n]+(?=\1\s*,\s*import\.meta\.url\b)/g;

async function replaced(url: string, replace: Replace): Promise<string | undefined> {
  const [, path, query] = MARKED.exec(url.trim()) ?? [];
  return path && !REMOTE.test(path) ? replace(path, query) : undefined;
}

async function edited(text: string, edits: Edit[]): Promise<string> {
  const texts = await Promise.all(edits.map((edit) => edit.text));
  return edits.reduceRight(
    (result, { start, end }, index) =>
      texts[index] ? result.slice(0, start) + texts[index] + result.slice(end) : result,
    text,
  );
}

export async function rewriteHtml(html: string, replace: Replace): Promise<string> {
  const replaceUrl: Replace = async (path, query) => {
    const next = await replace(percentDecode(path), query);
    return next && encodeURI(next);
  };
  const rewrite = async (name: string, value: string): Promise<string> => {
    const urls = name.endsWith("srcset") ? candidatesOf(value) : [{ url: value, descriptors: "" }];
    const parts = urls.map(
      async ({ url, descriptors }) => ((await replaced(url, replaceUrl)) ?? url) + descriptors,
    );
    return `${name}="${escapeHtml((await Promise.all(parts)).join(", "))}"`;
  };
  const edits: Edit[] = [];
  let tag = "";
  const { Parser } = await import("htmlparser2");
  const parser = new Parser({
    onopentagname(name) {
      tag = name;
    },
    onattribute(name, value) {
      if (ASSET_ATTRIBUTE.test(`${tag} ${name}`) && /[?&]thumbs\b/.test(value))
        edits.push({ start: parser.startIndex, end: parser.endIndex, text: rewrite(name, value) });
    },
  });
  parser.end(html);
  return edited(html, edits);
}

/** Rewrites each `new URL("./a.jpg?thumbs", import.meta.url)` in a script. */
export function rewriteScript(code: string, replace: Replace): Promise<string> {
  const edits = [...code.matchAll(NEW_URL)].map(({ 0: url, index: start }) => ({
    start,
    end: start + url.length,
    text: replaced(url, replace).then((next) => next?.replace(/["'`]/g, "\\$&")),
  }));
  return edited(code, edits);
}

/**
 * Returns a Vite alias that renders the pictures in style sheets. An alias is the only hook that
 * sees every `url()`, including those in `@import`ed files and Sass partials.
 */
export function styleAlias(render: RenderReference): Alias {
  const resolveId: Plugin["resolveId"] = async function (id, importer, options) {
    const [, path, query] = MARKED.exec(id) ?? [];
    const resolved = await this.resolve(path, importer, { ...options, skipSelf: false });
    return { id: await render({ path, query, referrer: importer ?? "", found: resolved?.id }) };
  };
  return { find: MARKED, replacement: "$&", customResolver: { resolveId } } as Alias;
}

/**
 * Returns the `url()`s in a finished build that still have `?thumbs` and point into the public
 * folder. Those pictures were not resized. A `url()` that points elsewhere is ignored, since it is
 * not a real reference but only text, such as the Tailwind class name
 * `bg-[url(/src/a.jpg?thumbs)]`.
 */
export function leftInPublic(
  bundle: Rollup.OutputBundle,
  { base, publicDir }: ResolvedConfig,
): Set<string> {
  const left = new Set<string>();
  for (const file of Object.values(bundle)) {
    if (!publicDir || file.type !== "asset" || !/\.(css|html)$/.test(file.fileName)) continue;
    for (const [, url, query] of Buffer.from(file.source).toString().matchAll(STYLE_URL)) {
      const path = url.startsWith(base)
        ? posix.join("/", url.slice(base.length))
        : posix.resolve("/", posix.dirname(file.fileName), url);
      if (existsSync(join(publicDir, percentDecode(path)))) left.add(path + query);
    }
  }
  return left;
}
