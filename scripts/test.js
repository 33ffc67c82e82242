// Runs the tests of one folder. Node 20 takes no globs, and Windows' shell expands none.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const [folder, ...flags] = process.argv.slice(2);
const files = readdirSync(folder).filter((name) => name.endsWith(".test.js"));
const args = [
  "--test",
  "--test-timeout=600000",
  ...flags,
  ...files.map((name) => join(folder, name)),
];
process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
