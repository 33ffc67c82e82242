// Reading shards back with the system's tar.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { folder } from "./command.js";

/** A shard's members in their order, each as a buffer. */
export function unpack(path) {
  const into = folder();
  // GNU tar would take the drive of a Windows path for a host.
  into.write("shard", readFileSync(path));
  const tar = (mode) => `${execFileSync("tar", [mode, "shard"], { cwd: into.root })}`;
  const names = tar("-tf").split(/\r?\n/).filter(Boolean);
  tar("-xf");
  return Object.fromEntries(names.map((name) => [name, into.read(name)]));
}

export const tableOf = (dir, name) =>
  `${dir.read(name)}`
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Rows of `[url, caption]`. */
export const toCsv = (rows) =>
  [["url", "caption"], ...rows]
    .map((row) => row.map((cell) => `"${`${cell}`.replaceAll('"', '""')}"`).join())
    .join("\n");

/** The same picture in other bytes. */
export const variant = (picture, mark) => Buffer.concat([picture, Buffer.from(`${mark}`)]);
