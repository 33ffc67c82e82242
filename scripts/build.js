// tsc compiles to dist/src/, which unit tests import. What is shipped is that, joined into a few
// files in dist/bundle/: loading a hundred modules would cost the command and each worker 60 ms.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, rmSync } from "node:fs";
import { build } from "rolldown";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
chmodSync("dist/bin.cjs", 0o755);
await import("./option-comments.js");
await import("./build-gallery.js");

const join = (input) =>
  build({
    input,
    // Every package stays outside, where audits see it and its fixes arrive.
    external: (name, importer, isResolved) =>
      importer !== undefined && !isResolved && !name.startsWith("."),
    platform: "node",
    ...(input.render && { preserveEntrySignatures: "allow-extension" }),
    output: { dir: "dist/bundle" },
  });
await join({
  "head-start": "dist/src/executors/head-start.js",
  cli: "dist/src/cli/main.js",
  index: "dist/src/index.js",
  vite: "dist/src/vite/plugin.js",
  picture: "dist/src/report/picture.js",
});
// Joined apart from the rest, all that a worker needs at its start is one file.
await join({
  render: "dist/workers/render.js",
  isolated: "dist/workers/isolated.js",
  watchdog: "dist/workers/watchdog.js",
});
for (const name of ["client.js", "style.css"])
  copyFileSync(`dist/src/report/gallery/${name}`, `dist/bundle/${name}`);
