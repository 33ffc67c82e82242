/**
 * `?thumbs` outside imports. Vite copies what pages and style sheets refer to without asking any
 * plugin to load it, so the reference is pointed at the rendered file before Vite reads it.
 */
import { unescape as percentDecode } from "node:querystring";
import escapeHtml from "escape-html";
import type { Alias, Plugin } from "vite";
import { candidatesOf } from "../sources/web/srcset.ts";
import { MARKED } from "./query.ts";

/** Gives what to refer to instead, or nothing to leave the reference as it is. */
export type Replace = (path: string, query: string) => Promise<string | undefined>;

interface Edit {
  start: number;
  end: number;
  text: Promise<string | undefined>;
}

const REMOTE = /^([a-z][a-z\d+.-]*:|\/\/)/i;
/** The attributes in which Vite looks for assets. */
const ASSET_ATTRIBUTE =
  /^(\w+ (src|srcset|poster)|link (href|imagesrcset)|image (xlink:)?href|meta content|object data)$/;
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

/** For `new URL("./a.jpg?thumbs", import.meta.url)`. */
export function rewriteScript(code: string, replace: Replace): Promise<string> {
  const edits = [...code.matchAll(NEW_URL)].map(({ 0: url, index: start }) => ({
    start,
    end: start + url.length,
    text: replaced(url, replace).then((next) => next?.replace(/["'`]/g, "\\$&")),
  }));
  return edited(code, edits);
}

/** An alias is the one hook that sees every `url()`, those of `@import`s and Sass partials too. */
export function styleAlias(render: (file: string, query: string) => Promise<string>): Alias {
  const resolveId: Plugin["resolveId"] = async function (id, importer, options) {
    const [, path, query] = MARKED.exec(id) ?? [];
    const resolved = await this.resolve(path, importer, { ...options, skipSelf: false });
    if (!resolved) throw new Error(`cannot find ${path}, which ${importer} refers to`);
    return { id: await render(resolved.id, query) };
  };
  return { find: MARKED, replacement: "$&", customResolver: { resolveId } } as Alias;
}
