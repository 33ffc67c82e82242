// tsc compiles to build/, and each entry is then joined into dist/ with what it always loads:
// Node spends most of a millisecond on every module file, in every thread.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { build } from "rolldown";

const tsc = join(
  dirname(createRequire(import.meta.url).resolve("typescript/package.json")),
  "bin/tsc",
);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { stdio: "inherit" });

const BUNDLES = {
  cli: { main: "src/cli/main.js" },
  library: { index: "src/index.js", vite: "src/vite.js" },
  browser: { picture: "src/report/picture.js" },
  workers: { render: "workers/render.js", isolated: "workers/isolated.js" },
};

await build(
  Object.entries(BUNDLES).map(([folder, input]) => ({
    input,
    cwd: join(process.cwd(), "build"),
    platform: "node",
    external: (id) => !id.startsWith(".") && !isAbsolute(id),
    preserveEntrySignatures: "allow-extension",
    output: { dir: join(process.cwd(), "dist", folder), chunkFileNames: "[name].js" },
  })),
);
copyFileSync("build/src/bin.cjs", "dist/bin.cjs");
chmodSync("dist/bin.cjs", 0o755);
