import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, ROOT, until } from "../helpers/command.js";
import { manyJpegs, SLOW_SVG } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { childrenOf } from "../helpers/processes.js";

const FILES = await manyJpegs(60);
const scratchFolders = (dir) =>
  readdirSync(dir.path("out/.thumbs")).filter((name) => name.startsWith("run-"));
for (const [signal, expected] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
  test(
    `${signal} finishes what is in flight, saves, and exits ${expected}`,
    needs("signals"),
    async () => {
      const dir = folder(FILES);
      const run = dir.start(["in", "out", "--json", "--rate", 10]);
      await until(() => run.files.length >= 3);
      run.child.kill(signal);
      const { code, summary, files, stderr } = await run.ended;
      assert.deepEqual([code, files.length, summary.done + summary.cancelled], [expected, 60, 60]);
      assert.match(stderr, /60 images: \d+ done, \d+ cancelled/);
      assert.deepEqual([dir.list("out").length, scratchFolders(dir)], [summary.done, []]);
      assert.equal((await dir.run("in", "out")).summary.fresh, summary.done);
    },
  );
}

test("a second Ctrl-C stops at once", needs("signals", "ps"), async () => {
  const dir = folder({ "in/slow.svg": SLOW_SVG, "in/a.svg": '<svg width="1" height="1"/>' });
  const run = dir.start(["in", "out", "--json", "-j", 2]);
  await until(() => run.files.length === 1 && childrenOf(run.child.pid).length === 2);
  run.child.kill("SIGINT");
  await until(() => run.stderr.includes("Stopping"));
  run.child.kill("SIGINT");
  const { code, summary } = await run.ended;
  assert.deepEqual([code, summary], [130, undefined]);
});

test("after kill -9, the next run clears up and does only what is left", async () => {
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

test(
  "another host of the same name leaves a live run's scratch folder alone",
  needs("proc"),
  async () => {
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
  },
);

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
