// Builds the package when it is installed from git. For `npm install -g`, npm hands its --global
// on to the install inside the clone, which then lacks the build tools; so they are fetched here.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/typescript")) {
  const args = ["ci", "--global=false", "--location=project", "--include=dev", "--ignore-scripts"];
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: "inherit" });
}
await import("./build.js");
