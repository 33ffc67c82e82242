// Builds the package in a clone, fetching the build tools if npm has not. The tarball is built
// already, so `prepack` takes this script out of its package.json and `postpack` puts it back.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

/**
 * npm hands the `-g` of `npm install -g <git URL>` on to the install that it runs in its temporary
 * clone. That one sets aside the folder being filled and links the clone in its place. Unless the
 * user knew to add `--install-links`, npm would exit 0 and leave a link to a deleted folder.
 */
function undoLinkToClone() {
  const { npm_config_global_prefix: prefix = "", npm_package_name: name } = process.env;
  const globals = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules");
  const place = join(globals, name);
  if (!fs.existsSync(place) || fs.realpathSync(place) !== fs.realpathSync(".")) return;
  fs.unlinkSync(place);
  const aside = fs.readdirSync(globals).find((entry) => entry.startsWith(`.${name}-`));
  if (aside) fs.renameSync(join(globals, aside), place);
  else fs.mkdirSync(place);
  // Dependencies that were unpacked while the link stood.
  if (fs.existsSync("node_modules"))
    fs.cpSync("node_modules", join(place, "node_modules"), { recursive: true });
}

const isGitInstall = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (isGitInstall) undoLinkToClone();

if (!fs.existsSync("node_modules/typescript")) {
  const args = ["ci", "--global=false", "--location=project", "--include=dev", "--ignore-scripts"];
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: "inherit" });
}
await import("./build.js");
