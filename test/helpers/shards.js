// Reading shards back with the system's tar.
import { execFileSync } from "node:child_process";
import { folder } from "./command.js";

/** A shard's members in their order, each as a buffer. */
export function unpack(path) {
  const into = folder();
  const names = `${execFileSync("tar", ["-tf", path])}`.split("\n").filter(Boolean);
  execFileSync("tar", ["-xf", path, "-C", into.root]);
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
