import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, ROOT, until, WITHOUT_PRIVILEGE } from "../helpers/command.js";
import { manyJpegs, SLOW_SVG } from "../helpers/pictures.js";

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

test(
  "after a native crash on a thread, only the culprit fails, in every later run",
  LINUX,
  async () => {
    const crashing = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (String(path).endsWith("/7.jpg")) process.kill(process.pid, "SIGSEGV");
      return openSync(path, ...rest);
    };`;
    const dir = folder({ ...(await manyJpegs(20)), "crashing.cjs": crashing });
    const run = () =>
      dir.start(["in", "out", "--json"], { env: { NODE_OPTIONS: "-r ./crashing.cjs" } }).ended;
    assert.equal((await run()).signal, "SIGSEGV");
    for (const _ of [1, 2]) {
      const { summary, outcomes } = await run();
      assert.deepEqual([summary.done + summary.fresh, outcomes["d1/7.jpg"]], [19, "CRASHED"]);
    }
    assert.equal((await dir.run("in", "out")).outcomes["d1/7.jpg"], "done");
  },
);

/** Runs `code` as a child process starts. */
const inChildren = (dir, code) => {
  dir.write(
    "child.cjs",
    `if (process.send && require("node:worker_threads").isMainThread) { ${code} }`,
  );
  return { env: { NODE_OPTIONS: "-r ./child.cjs" } };
};
const TINY_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>';

test("time spent suspended does not count towards --timeout", LINUX, async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const suspending = `
    const { on } = process;
    process.on = (name, listener) => on.call(process, name, name !== "message" ? listener : (task) => {
      process.kill(process.ppid, "SIGSTOP");
      setTimeout(() => (process.kill(process.ppid, "SIGCONT"), listener(task)), 4500);
    });`;
  const { outcomes } = await dir.start(
    ["in", "out", "--json", "--timeout", 4],
    inChildren(dir, suspending),
  ).ended;
  assert.deepEqual(outcomes, { "a.svg": "done" });
});

test("a child that stalls while it starts has a deadline", async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const stalling = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";
  const { outcomes } = await dir.start(
    ["in", "out", "--json", "--timeout", 1],
    inChildren(dir, stalling),
  ).ended;
  assert.deepEqual(outcomes, { "a.svg": "TIMEOUT" });
});

test("a busy child ends with its killed parent", LINUX, async () => {
  const dir = folder({ "in/a.svg": TINY_SVG });
  const busy = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (!String(path).endsWith(".svg")) return openSync(path, ...rest);
      fs.mkdirSync("busy");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };`;
  const run = dir.start(["in", "out"], inChildren(dir, busy));
  await until(() => existsSync(dir.path("busy")));
  const [child] = childrenOf(run.child.pid);
  run.child.kill("SIGKILL");
  await until(() => /^Z|^$/.test(`${spawnSync("ps", ["-o", "stat=", "-p", `${child}`]).stdout}`));
});

test("another host of the same name leaves a live run's scratch folder alone", LINUX, async () => {
  const otherHost = `
    const fs = require("node:fs");
    const { readFileSync } = fs;
    fs.readFileSync = (path, ...rest) => (String(path).endsWith("boot_id") ? "other" : readFileSync(path, ...rest));`;
  const dir = folder({ ...FILES, "other.cjs": otherHost });
  const run = dir.start(["in", "out", "--json", "--rate", 1], { node: ["-r", "./other.cjs"] });
  await until(() => run.files.length > 0);
  // Its process id now means nothing here, as that of another host would not.
  run.child.kill("SIGKILL");
  await run.ended;
  await dir.run("in/d0/0.jpg", "out");
  assert.equal(scratchFolders(dir).length, 1);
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
    import { thumbs, thumbsStream } from "${pathToFileURL(ROOT)}dist/bundle/index.js";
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
