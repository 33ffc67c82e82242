// Runs the command in a folder of its own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist/bin.cjs");
export const fixture = (path) => readFileSync(join(ROOT, "fixtures", path));

// Only the native call writes out a short name of Windows, such as RUNNER~1.
const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "thumbs-test-")));
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
});

/** A new folder with these files. Its `path` and `write` take paths from there. */
export function folder(files = {}, parent = scratch) {
  const root = mkdtempSync(join(parent, "case-"));
  const path = (...parts) => join(root, ...parts);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    root,
    path,
    write,
    read: (name) => readFileSync(path(name)),
    list: (name) => Object.keys(tree(path(name))),
    tree: (name) => tree(path(name)),
    start: (args, options) => start(args, { cwd: root, ...options }),
    /** Runs the CLI to its end. */
    thumbs: (...args) => start(args, { cwd: root }).ended,
    /** The same, with `--json`. */
    run: (...args) => start(["--json", ...args], { cwd: root }).ended,
  };
}

/** The hash of every file, leaving out thumbs' own folder. */
export function tree(root) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
    .filter((path) => !path.startsWith(".thumbs/"));
  const hashOf = (path) =>
    createHash("sha1")
      .update(readFileSync(join(root, path)))
      .digest("hex");
  return Object.fromEntries(files.sort().map((path) => [path, hashOf(path)]));
}

/** Starts the CLI. `via` is a command to run it through, and `node` are flags for Node. */
export function start(args, { via = [], node = [], env, ...options } = {}) {
  const [program, ...rest] = [...via, process.execPath, ...node, BIN, ...args.map(String)];
  const child = spawn(program, rest, { env: { ...process.env, ...env }, ...options });
  children.add(child);
  const seen = {
    child,
    stdout: "",
    stderr: "",
    get events() {
      return this.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    },
    get files() {
      return this.events.filter(({ type }) => type === "file");
    },
    get summary() {
      return this.events.findLast(({ type }) => type === "summary");
    },
    /** Each source's error code, or else its status. */
    get outcomes() {
      return Object.fromEntries(
        this.files.map(({ source, status, error }) => [source, error?.code ?? status]),
      );
    },
  };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  child.stdin.on("error", () => {});
  seen.ended = once(child, "close").then(([code, signal]) => Object.assign(seen, { code, signal }));
  return seen;
}

/** Waits for something that another process will make true. */
export async function until(check, what = check) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(5)) {
    if (await check()) return;
  }
  assert.fail(`gave up waiting for ${what}`);
}

export const all = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
export const SEEDED = { seed: 20270102, numRuns: 300 };

/** Root can read anything, unless it gives that up. */
export const WITHOUT_PRIVILEGE =
  process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
