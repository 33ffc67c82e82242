import { execSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, folder, ROOT } from "./command.js";

/** A copy of an example, with this checkout linked in as `npm install` would link it. */
export function example(name) {
  const dir = folder();
  for (const path of [`examples/${name}`, "fixtures/imgs"]) {
    cpSync(join(ROOT, path), dir.path(path), {
      recursive: true,
      filter: (from) => !/[/\\]examples[/\\].*(node_modules|public|dist)$/.test(from),
    });
  }
  const root = dir.path("examples", name);
  mkdirSync(join(root, "node_modules/.bin"), { recursive: true });
  const links = {
    "batch-thumbs": ROOT,
    vite: join(ROOT, "node_modules/vite"),
    ".bin/thumbs": BIN,
    ".bin/vite": join(ROOT, "node_modules/vite/bin/vite.js"),
  };
  for (const [link, target] of Object.entries(links)) {
    const path = join(root, "node_modules", link);
    symlinkSync(target, path);
    // Windows' shell runs no script by its first line.
    if (link.startsWith(".bin/")) writeFileSync(`${path}.cmd`, `@node "${target}" %*`);
  }
  return {
    dir,
    root,
    build: (flags = "") => execSync(`npm run build ${flags}`, { cwd: root, stdio: "pipe" }),
  };
}
