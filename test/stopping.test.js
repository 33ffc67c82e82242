import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, manyJpegs, ROOT, SLOW_SVG, until, WITHOUT_PRIVILEGE } from "./helpers.js";

const FILES = await manyJpegs(60);
const LINUX = { skip: process.platform !== "linux" };
const scratchFolders = (dir) =>
  readdirSync(dir.path("out/.thumbs")).filter((name) => name.startsWith("run-"));
const childrenOf = (pid) =>
  spawnSync("pgrep", ["-P", `${pid}`], { encoding: "utf8" })
    .stdout.split("\n")
    .filter(Boolean)
    .map(Number);

for (const [signal, expected] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
  test(`${signal} finishes what is in flight, saves, and exits ${expected}`, LINUX, async () => {
    const dir = folder(FILES);
    const run = dir.start(["in", "out", "--json", "--rate", 10]);
    await until(() => run.files.length >= 3);
    run.child.kill(signal);
    const { code, summary, files, stderr } = await run.ended;
    assert.deepEqual([code, files.length, summary.done + summary.cancelled], [expected, 60, 60]);
    assert.match(stderr, /60 images: \d+ done, \d+ cancelled/);
    assert.deepEqual([dir.list("out").length, scratchFolders(dir)], [summary.done, []]);
    assert.equal((await dir.run("in", "out")).summary.fresh, summary.done);
  });
}

test("a second Ctrl-C stops at once", LINUX, async () => {
  const dir = folder({ "in/slow.svg": SLOW_SVG, "in/a.svg": '<svg width="1" height="1"/>' });
  const run = dir.start(["in", "out", "--json", "-j", 2]);
  await until(() => run.files.length === 1 && childrenOf(run.child.pid).length === 2);
  run.child.kill("SIGINT");
  await until(() => run.stderr.includes("Stopping"));
  run.child.kill("SIGINT");
  const { code, summary } = await run.ended;
  assert.deepEqual([code, summary], [130, undefined]);
});

test("after kill -9, the next run clears up and does only what is left", LINUX, async () => {
  const dir = folder(FILES);
  const run = dir.start(["in", "out", "--json", "--rate", 40]);
  await until(() => run.files.length >= 5);
  run.child.kill("SIGKILL");
  await run.ended;
  const left = dir.list("out").length;
  assert.equal(scratchFolders(dir).length, 1);
  const { summary } = await dir.run("in", "out");
  assert.deepEqual([summary.fresh, summary.done, scratchFolders(dir)], [left, 60 - left, []]);
  await dir.run("in", "clean");
  assert.deepEqual(dir.tree("out"), dir.tree("clean"));
});

test("--timeout fails one image, and the rest are done", async () => {
  const dir = folder({ ...FILES, "in/0.svg": SLOW_SVG, "in/1.svg": SLOW_SVG });
  for (const mode of ["--jobs=2", "--serial"]) {
    const { code, summary, outcomes } = await dir.run(
      "in",
      "out",
      "--timeout",
      1.5,
      "--force",
      mode,
    );
    assert.deepEqual(
      [code, summary.done, outcomes["0.svg"], outcomes["1.svg"]],
      [1, 60, "TIMEOUT", "TIMEOUT"],
    );
  }
});

test("a process that dies costs only its own file", LINUX, async () => {
  const dir = folder({ ...FILES, "in/0.svg": SLOW_SVG });
  const run = dir.start(["in", "out", "--json"]);
  await until(() => childrenOf(run.child.pid).length > 0);
  process.kill(childrenOf(run.child.pid)[0], "SIGSEGV");
  const { summary, outcomes } = await run.ended;
  assert.deepEqual([summary.done, outcomes["0.svg"]], [60, "CRASHED"]);
});

test("a worker thread that dies costs nothing", async () => {
  const dying = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (!require("node:worker_threads").isMainThread && String(path).endsWith("7.jpg")) {
        fs.appendFileSync("deaths", "x");
        process.exit(1);
      }
      return openSync(path, ...rest);
    };`;
  const dir = folder({ ...FILES, "dying.cjs": dying });
  const { summary } = await dir.start(["in", "out", "--json", "-j", 2], {
    env: { NODE_OPTIONS: "-r ./dying.cjs" },
  }).ended;
  assert.ok(dir.read("deaths").length > 0);
  assert.equal(summary.done, 60);
});

test("workers that cannot start do not hang the run", async () => {
  const dir = folder({
    ...FILES,
    "dying.cjs": 'if (!require("node:worker_threads").isMainThread) throw new Error("no");',
  });
  const { summary } = await dir.start(["in", "out", "--json", "-j", 2], {
    env: { NODE_OPTIONS: "-r ./dying.cjs" },
  }).ended;
  assert.equal(summary.done, 60);
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "x", "/tmp"]).status === 0;

test("a full or read-only disk stops the run with one message", { skip: !canMount }, async () => {
  const dir = folder(FILES);
  mkdirSync(dir.path("out"));
  const on = (options) =>
    dir.start(["in", "out", "--json"], {
      via: ["unshare", "-rm", "sh", "-c", `mount -t tmpfs -o ${options} x out && exec "$@"`, "-"],
    }).ended;
  const { code, summary, stderr } = await on("size=64k");
  assert.deepEqual(
    [code, summary.failed, summary.total, stderr.match(/no space left/g).length],
    [1, 1, 60, 1],
  );
  assert.ok(summary.cancelled > 30);
  const readOnly = await on("ro");
  assert.equal(readOnly.code, 2);
  assert.match(readOnly.stderr, /^thumbs: .*read-only file system\n$/);
});

test("an output folder that turns read-only stops the run", LINUX, async () => {
  const dir = folder(FILES);
  const run = dir.start(["in", "out", "--json", "--rate", 20], { via: WITHOUT_PRIVILEGE });
  await until(() => run.files.length >= 2);
  execFileSync("chmod", ["-R", "a-w", dir.path("out")]);
  const { code, summary } = await run.ended;
  execFileSync("chmod", ["-R", "u+w", dir.path("out")]);
  assert.equal(code, 1);
  assert.ok(summary.failed <= 2 && summary.cancelled > 0, JSON.stringify(summary));
});

test("--rate holds work back, but not fresh files", async () => {
  const dir = folder(await manyJpegs(6));
  assert.ok((await dir.run("in", "out", "--rate", 5)).summary.seconds >= 1);
  assert.equal((await dir.run("in", "out", "--rate", 0.0001)).summary.fresh, 6);
});

test("the library stops on a signal or a break, and leaves no thread or handle", () => {
  const program = `
    import { thumbs, thumbsStream } from "${pathToFileURL(ROOT)}dist/src/index.js";
    let workers = 0;
    process.on("worker", (worker) => worker.on("exit", () => workers--, workers++));
    const stop = new AbortController();
    const statuses = [];
    for await (const event of thumbsStream({ input: "in", output: "out", jobs: 2, signal: stop.signal })) {
      stop.abort();
      statuses.push(event.status ?? event.type);
    }
    for await (const event of thumbsStream({ input: "in", output: "out", jobs: 2, force: true })) break;
    const { summary } = await thumbs({ input: "in", output: "out", signal: stop.signal });
    await new Promise((resolve) => setTimeout(resolve));
    const resources = process.getActiveResourcesInfo().filter((name) => !/^(Timeout|CloseReq|PipeWrap)$/.test(name));
    console.log(JSON.stringify([[...new Set(statuses)].sort(), statuses.length, summary.cancelled, workers, resources]));`;
  const dir = folder(FILES);
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", program], {
    cwd: dir.root,
    timeout: 60_000,
  });
  assert.deepEqual(JSON.parse(output), [["cancelled", "done", "summary"], 61, 60, 0, []]);
  assert.deepEqual(scratchFolders(dir), []);
});
