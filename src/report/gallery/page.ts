/** A contact sheet in one file. */
import escapeHtml from "escape-html";
import { BLANK_SEAL, splitName } from "../../basics/paths.ts";
import { encodePath } from "../manifest.ts";
import type { FileResult, ImageRecord } from "../results.ts";
import { BLOCK_TILES, SCRIPT, STYLE } from "./assets.ts";

type Shown = ImageRecord & { source: string };

/** A tile is about 200 CSS pixels wide, on screens of twice that density. */
const TILE_PIXELS = 400;

/** Later tiles wait in templates, which cost a browser little, until they come near the screen. */
const TILES_AT_ONCE = 1200;

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function tile({ source, width, height, outputs, placeholder }: Shown): string {
  const byWidth = outputs.toSorted((a, b) => a.width - b.width || a.bytes - b.bytes);
  const largest = byWidth.find((output) => output.width === byWidth.at(-1)?.width) ?? byWidth[0];
  const small = byWidth.find((output) => output.width >= TILE_PIXELS) ?? largest;
  const name = escapeHtml(source.slice(source.lastIndexOf("/") + 1));
  const tint =
    placeholder && small.format === "jpeg"
      ? ` style="background:${escapeHtml(placeholder.colour)}"`
      : "";
  const img = `<img src="${encodePath(small.path)}" width="${small.width}" height="${small.height}" loading="lazy" alt=""${tint}>`;
  return `<a href="${encodePath(largest.path)}" title="${name}"><i>${img}</i><b>${name}</b><small>${width} × ${height}</small></a>`;
}

function section(folder: string, pictures: Shown[], tilesBefore: number): string {
  const blocks: string[] = [];
  for (let at = 0; at < pictures.length; at += BLOCK_TILES) {
    const tiles = pictures.slice(at, at + BLOCK_TILES).map(tile);
    const html = `\n${tiles.join("\n")}\n`;
    const content = tilesBefore + at < TILES_AT_ONCE ? html : `<template>${html}</template>`;
    blocks.push(`<div style="--tiles:${tiles.length}">${content}</div>`);
  }
  const heading = `<h2><span>${escapeHtml(folder || "/")}</span> <small>${pictures.length}</small></h2>`;
  return `<section>${heading}${blocks.join("")}</section>`;
}

function troubles(results: FileResult[], status: "failed" | "skipped"): string {
  const items = results.flatMap(({ source, error, status: its }) =>
    error && its === status
      ? `<li><b>${escapeHtml(source)}</b> ${escapeHtml(error.message)}</li>`
      : [],
  );
  if (items.length === 0) return "";
  const open = status === "failed" && items.length <= 5 ? " open" : "";
  return `<details class="${status}"${open}><summary>${counted(items.length, "file")} ${status}</summary><ul>${items.join("\n")}</ul></details>`;
}

export function galleryText(sorted: FileResult[]): string {
  const shown = sorted.flatMap((result) => (result.outputs ? result : []));
  const folders = new Map<string, Shown[]>();
  for (const picture of shown) {
    const { dir } = splitName(picture.source);
    if (!folders.get(dir)?.push(picture)) folders.set(dir, [picture]);
  }
  let tiles = 0;
  const sections = [...folders]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([folder, pictures]) => {
      tiles += pictures.length;
      return section(folder, pictures, tiles - pictures.length);
    });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="${BLANK_SEAL}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Thumbnails</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<header><h1>Thumbnails</h1><output>${counted(shown.length, "picture")}</output>
<input type="search" placeholder="Filter by name  ( / )" aria-label="Filter by name"></header>
<main>${troubles(sorted, "failed")}${troubles(sorted, "skipped")}
${sections.join("\n")}
</main>
<dialog aria-label="Picture"><img alt=""><p></p></dialog>
<script type="module">${SCRIPT}</script>
</html>
`;
}
