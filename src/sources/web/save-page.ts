import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeError } from "../../basics/errors.ts";
import { move } from "../../basics/move.ts";
import { nameForUrl } from "./source.ts";

export async function savePage(folder: string, url: URL, html: Buffer): Promise<void> {
  const isHtmlName = (file: string): boolean => /\.html?$/i.test(file);
  const name = nameForUrl(url, isHtmlName);
  const path = join(folder, isHtmlName(name) ? name : `${name}.html`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, html);
    move(`${path}.part`, path);
  } catch (error) {
    throw writeError(error, `the page to ${path}`);
  }
}
