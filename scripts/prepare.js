// Builds the package when it is installed from git.
//
// For `npm install -g`, npm hands its --global on to the install that it runs inside the clone. That
// install then fetches no build tools, and leaves a link to the temporary clone where the package is
// about to be unpacked. Both are put right here.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const {
  npm_execpath,
  npm_config_global_prefix = "",
  npm_package_name,
  _PACOTE_NO_PREPARE_,
} = process.env;

if (!existsSync("node_modules/typescript")) {
  const args = ["ci", "--global=false", "--location=project", "--include=dev", "--ignore-scripts"];
  execFileSync(process.execPath, [npm_execpath, ...args], { stdio: "inherit" });
}
await import("./build.js");

const place = join(
  npm_config_global_prefix,
  process.platform === "win32" ? "" : "lib",
  "node_modules",
  npm_package_name,
);
const isGitInstall = _PACOTE_NO_PREPARE_ !== undefined;
if (
  isGitInstall &&
  existsSync(place) &&
  lstatSync(place).isSymbolicLink() &&
  realpathSync(place) === realpathSync(".")
) {
  unlinkSync(place);
  mkdirSync(place);
}
