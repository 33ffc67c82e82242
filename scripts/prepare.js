// Builds the package when it is installed from git.
//
// For `npm install -g`, npm hands its --global on to the install that it runs inside the clone. That
// install fetches no build tools. It also moves aside the folder that the outer install is filling,
// and links the temporary clone in its place. Both are put right here.
import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  unlinkSync,
} from "node:fs";
import { join } from "node:path";

const { npm_execpath, npm_config_global_prefix = "", npm_package_name: name } = process.env;
const globals = join(
  npm_config_global_prefix,
  process.platform === "win32" ? "" : "lib",
  "node_modules",
);
const place = join(globals, name);

const isGitInstall = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (isGitInstall && existsSync(place) && realpathSync(place) === realpathSync(".")) {
  unlinkSync(place);
  const aside = readdirSync(globals).find((entry) => entry.startsWith(`.${name}-`));
  if (aside) renameSync(join(globals, aside), place);
  else mkdirSync(place);
  // Dependencies that were unpacked while the link stood.
  if (existsSync("node_modules"))
    cpSync("node_modules", join(place, "node_modules"), { recursive: true });
}

if (!existsSync("node_modules/typescript")) {
  const args = ["ci", "--global=false", "--location=project", "--include=dev", "--ignore-scripts"];
  execFileSync(process.execPath, [npm_execpath, ...args], { stdio: "inherit" });
}
await import("./build.js");
