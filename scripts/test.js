// Runs one suite. Node 20 takes no globs, and Windows' shell expands none.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, sep } from "node:path";

/** Folders of test/ that need a server, a browser or the registry. */
const OWN_SUITES = ["redis", "browser", "install", "s3"];

const [suite, ...flags] = process.argv.slice(2);
const suiteOf = (name) => OWN_SUITES.find((folder) => name.startsWith(folder + sep)) ?? "main";
const files = readdirSync("test", { recursive: true })
  .filter((name) => name.endsWith(".test.js"))
  .filter((name) => (suite === "unit" ? name.endsWith(".unit.test.js") : suiteOf(name) === suite));
if (files.length === 0) throw new Error(`there is no suite called ${suite}`);
const args = [
  "--test",
  "--test-timeout=600000",
  `--test-concurrency=${availableParallelism()}`,
  ...flags,
];
const paths = files.map((name) => join("test", name));
process.exitCode =
  spawnSync(process.execPath, [...args, ...paths], { stdio: "inherit" }).status ?? 1;
