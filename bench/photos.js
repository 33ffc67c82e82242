import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";

/** Every fourth photo is held out: choose settings on the others, and report on these. */
export function photosIn(folder, set = "all") {
  if (!folder) throw new Error("give a folder of camera JPEGs as the first argument");
  const all = readdirSync(folder)
    .filter((name) => /\.jpe?g$/i.test(name))
    .sort();
  const chosen = all.filter(
    (_, index) => set === "all" || (index % 4 === 3) === (set === "held-out"),
  );
  if (chosen.length === 0) throw new Error(`no JPEGs in ${folder}`);
  return chosen.map((name) => join(resolve(folder), name));
}
