// tsc compiles to build/, and each entry is then joined into dist/ with what it always loads:
// Node spends most of a millisecond on every module file, in every thread.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { build } from "rolldown";

const tsc = join(
  dirname(createRequire(import.meta.url).resolve("typescript/package.json")),
  "bin/tsc",
);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { stdio: "inherit" });

/** CommonJS starts sooner, so only what users import is an ES module. */
const BUNDLES = {
  cli: ["cjs", { main: "src/cli/main.js" }],
  workers: ["cjs", { render: "workers/render.js", isolated: "workers/isolated.js" }],
  library: ["es", { index: "src/index.js", vite: "src/vite.js" }],
  browser: ["es", { picture: "src/report/picture.js" }],
};
/**
 * Every run loads these, apart from p-retry, whose default export CommonJS would not find. Other
 * packages load on demand, or look for files beside their own.
 */
const JOINED_PACKAGES = [
  "fast-glob",
  "p-limit",
  "p-retry",
  "pretty-bytes",
  "valibot",
  "yargs-parser",
];

const ours = join(process.cwd(), "build");
const isJoined = (id, importer) =>
  id.startsWith(".") ||
  isAbsolute(id) ||
  JOINED_PACKAGES.includes(id) ||
  !importer?.startsWith(ours);

const results = await build(
  Object.entries(BUNDLES).map(([folder, [format, input]]) => {
    const names = format === "cjs" ? "[name].cjs" : "[name].js";
    const dir = join(process.cwd(), "dist", folder);
    return {
      input,
      cwd: ours,
      platform: "node",
      external: (id, importer) => !isJoined(id, importer),
      preserveEntrySignatures: "allow-extension",
      output: { dir, format, strict: true, entryFileNames: names, chunkFileNames: names },
    };
  }),
);
copyFileSync("build/src/bin.cjs", "dist/bin.cjs");
chmodSync("dist/bin.cjs", 0o755);

const packageFolders = results
  .flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds))
  .flatMap((id) => id.match(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/)?.[0] ?? []);
const notices = [...new Set(packageFolders)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `# ${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8")}`;
});
writeFileSync("dist/LICENSES.txt", notices.join("\n"));
