// Checks the gallery's script and joins it into one file, which page.ts writes into the page.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { build } from "rolldown";

const GALLERY = "src/report/gallery";

execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", `${GALLERY}/client`], {
  stdio: "inherit",
});
await build({
  input: `${GALLERY}/client/main.ts`,
  // The page gets it from node_modules, so that dist/ holds no other package's code.
  external: ["photoswipe"],
  output: {
    file: `dist/${GALLERY}/client.js`,
    format: "iife",
    globals: { photoswipe: "PhotoSwipe" },
    minify: true,
  },
});
copyFileSync(`${GALLERY}/style.css`, `dist/${GALLERY}/style.css`);
