import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Depth } from "../../dist/src/executors/depth.js";
import { cpuQuota, memoryLimit } from "../../dist/src/executors/machine.js";
import { all, BIN, folder, ROOT, until } from "../helpers/command.js";
import { assertCard, jpeg, look, manyJpegs, png } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

test("the main job mirrors the tree, and reports each file and then a summary", async () => {
  const dir = folder({ "in/trip/a.jpg": A, "in/b.png": await png(), "in/bad.jpg": "no" });
  const before = dir.tree("in");
  const { code, files, events, stderr } = await dir.run("in", "out");
  assert.equal(code, 1);
  assert.deepEqual(dir.list("out"), ["b_thumb.png", "trip/a_thumb.jpg"]);
  assert.deepEqual(dir.tree("in"), before);
  await assertCard(dir.path("out/trip/a_thumb.jpg"), "256x171");
  const bytes = dir.read("out/trip/a_thumb.jpg").length;
  assert.deepEqual(files.find(({ source }) => source === "trip/a.jpg").outputs, [
    { path: "trip/a_thumb.jpg", format: "jpeg", width: 256, height: 171, bytes },
  ]);
  const { seconds, bytesIn, bytesOut, ...counts } = events.at(-1);
  assert.deepEqual(counts, {
    type: "summary",
    total: 3,
    done: 2,
    fresh: 0,
    skipped: 0,
    failed: 1,
    cancelled: 0,
  });
  assert.deepEqual(
    [bytesIn, bytesOut],
    [A.length + dir.read("in/b.png").length, bytes + dir.read("out/b_thumb.png").length],
  );
  assert.match(
    stderr,
    /^failed bad\.jpg: not an image.*\n3 images: 2 done, 1 failed\. .* in, .* out, in [\d.]+ s/,
  );
});

test("a bad option or a missing input exits 2 with one line, and writes nothing", async () => {
  const dir = folder({ "in/a.jpg": A, file: "x" });
  const cases = [
    ["in out -s 0", /--size: expected a size.*got "0"/],
    ["in out --size=", /--size: expected/],
    ["in out -s", /-s: expected a value/],
    ["in out -q 200x200", /--quality: expected a whole number from 1 to 100.*, got "200x200"/],
    ["in out -j 1.5", /--jobs: expected/],
    ["in out -f tiff", /--format: expected auto, jpeg.*got "tiff"/],
    ["in out --background nope", /--background: expected a colour/],
    ["in out --force=perhaps", /--force: expected true or false/],
    ["in out --shard 3/2", /--shard: expected i\/n/],
    ["in out --qualty 5", /unknown option --qualty; did you mean --quality/],
    ["in out --name ../{name}.{ext}", /--name: expected a name inside/],
    ["in out --name {nme}.{ext}", /--name: expected only the tokens/],
    ["in out --name {name}.png", /--name: expected a template that ends in/],
    ["in out --watch --dry-run", /--watch cannot be used with --dry-run/],
    ["in out --queue http://:hunter2@127.0.0.1", /--queue: expected a URL(?!.*hunter2)/],
    ["in/a.jpg out --prune", /prune: expected a folder/],
    ["nowhere out", /input: expected .*"nowhere" \(no such file/],
    ["in", /output: expected a folder, got nothing/],
    ["in file", /output: expected a folder, got the file/],
    ["in file/out", /cannot use the output folder/],
    ["in out --rotate 90", /unknown option --rotate\n/],
    ["worker in", /expected no more arguments, got in/],
    ["in s3://bucket/x", /expected a local folder, got a URL that starts with s3:/],
    ["s3://bucket/x out", /expected a path or an http/],
    ["in out.ZIP", /got the archive/],
    ["in out.tar", /got the archive/],
    ["in small.jpg", /one picture, but the input is a folder/],
    ["in/a.jpg small.tiff", /only these formats are written/],
    ["in/a.jpg small.png -f webp", /not that of --format webp/],
    ["in/a.jpg - -s 10,20", /ask for several/],
    ["- out", /use --from-list -/],
    ["--from-list nowhere out", /cannot read the list/],
    ["", /see thumbs --help/],
  ];
  for (const [line, message] of cases) {
    const { code, stdout, stderr } = await dir.thumbs(...line.split(" ").filter(Boolean));
    assert.deepEqual([code, stdout, stderr.split("\n").length], [2, "", 2], line);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(dir.root).sort(), ["file", "in"]);
});

test("arguments stay text", async () => {
  const dir = folder({ "2024.10/a.jpg": A, "-x/a.jpg": A, "bench/a.jpg": A });
  for (const args of [
    ["2024.10", "1e3"],
    ["./bench", "help"],
    ["--", "-x", "-y"],
  ]) {
    await dir.thumbs(...args);
    assert.deepEqual(dir.list(args.at(-1)), ["a_thumb.jpg"]);
  }
  assert.equal((await dir.run("2024.10", "1e3", "--force=yes")).summary.done, 1);
});

test("no images is said, and is no failure", async () => {
  const { code, stderr } = await folder({ "in/a.txt": "x" }).thumbs("in", "out");
  assert.deepEqual([code, stderr], [0, "No images found. Passed over 1 other file.\n"]);
});

test("--quiet prints only failures, and --verbose every source", async () => {
  const dir = folder({ "in/a.jpg": A });
  assert.equal((await dir.thumbs("in", "out", "--quiet")).stderr, "");
  dir.write("in/b.jpg", "");
  assert.match((await dir.thumbs("in", "out", "--quiet")).stderr, /^failed b\.jpg: .*empty.*\n$/);
  assert.match(
    (await dir.thumbs("in", "out", "--verbose")).stderr,
    /^fresh +a\.jpg -> a_thumb\.jpg$/m,
  );
});

test("--dry-run shows the plan and writes nothing", async () => {
  const dir = folder({ "in/a.jpg": A });
  assert.equal(
    (await dir.thumbs("in", "out", "--dry-run", "--manifest")).stdout,
    "render a.jpg -> a_thumb.jpg\n",
  );
  assert.deepEqual(readdirSync(dir.root), ["in"]);
});

test("serial and pooled runs make the same bytes", async () => {
  const dir = folder(await manyJpegs(12));
  cpSync(join(ROOT, "fixtures/imgs"), dir.path("in/mixed"), { recursive: true });
  await dir.thumbs("in", "serial", "--serial");
  await dir.thumbs("in", "pool", "-j", 3);
  assert.equal(dir.list("pool").length, 19);
  assert.deepEqual(dir.tree("pool"), dir.tree("serial"));
});

test("a closed pipe is no error, and the batch is finished", async () => {
  const dir = folder(await manyJpegs(40));
  const run = dir.start(["in", "out", "--json"]);
  await until(() => run.stdout);
  run.child.stdout.destroy();
  const { code, stderr } = await run.ended;
  assert.equal(code, 0);
  assert.match(stderr, /^40 images: 40 done/m);
  assert.equal(dir.list("out").length, 40);
  for (const path of dir.list("out")) assert.equal((await look(dir.path("out", path))).width, 256);
});

test("a terminal gets a bar and colour, unless NO_COLOR is set", {
  skip: process.platform !== "linux",
}, async () => {
  const dir = folder(await manyJpegs(8));
  const inTerminal = (NO_COLOR) =>
    spawnSync(
      "script",
      ["-qec", `"${process.execPath}" "${BIN}" in out --force --rate 10`, "/dev/null"],
      {
        cwd: dir.root,
        env: { ...process.env, TERM: "xterm", NO_COLOR },
        encoding: "utf8",
      },
    ).stdout;
  const coloured = inTerminal("");
  assert.match(coloured, /█.* \d\/8, [\d.]+\/s, \d+ s left/);
  assert.ok(coloured.includes("\x1b[32m8 done"));
  assert.ok(!inTerminal("1").includes("\x1b[32m"));
});

test("bench times serial and pooled runs, and leaves nothing behind", async () => {
  const dir = folder(await manyJpegs(6));
  mkdirSync(dir.path("tmp"));
  const { code, events } = await dir.start(["bench", "in", "--json", "-j", 3], {
    env: { TMPDIR: dir.path("tmp") },
  }).ended;
  assert.equal(code, 0);
  assert.deepEqual(
    events.map(({ workers, images, identical }) => [workers, images, identical]),
    [0, 1, 2, 3].map((workers) => [workers, 6, true]),
  );
  assert.deepEqual(
    [readdirSync(dir.path("tmp")), readdirSync(dir.root).sort()],
    [[], ["in", "tmp"]],
  );
  assert.match(
    (await dir.thumbs("bench", "in", "-j", 1)).stdout,
    /^1 worker +[\d.]+ +[\d.]+ +[\d.]+x +\d+% █+$/m,
  );
});

test("libuv's pool is sized for every core before it starts", {
  skip: process.platform !== "linux",
}, async () => {
  const dir = folder({
    "in/a.jpg": A,
    "cores.cjs": 'require("node:os").availableParallelism = () => 16;',
  });
  const threadsWith = async (node) => {
    const run = dir.start(["in", "out", "--watch", "--force", "--serial"], {
      node,
      env: { UV_THREADPOOL_SIZE: undefined },
    });
    await until(() => run.stderr.includes("Watching"));
    const threads = readdirSync(`/proc/${run.child.pid}/task`).length;
    run.child.kill();
    await run.ended;
    return threads;
  };
  assert.ok((await threadsWith(["-r", "./cores.cjs"])) >= 48);
  if (availableParallelism() <= 4) assert.ok((await threadsWith([])) < 48);
});

test("a container's CPU limit is read from either kind of cgroup", () => {
  const v2 = folder({ "a/cpu.max": "250000 100000\n", "a/b/cpu.max": "max 100000\n" });
  const v1 = folder({ "cpu/cpu.cfs_quota_us": "150000\n", "cpu/cpu.cfs_period_us": "100000\n" });
  const none = folder({ "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" });
  assert.deepEqual(
    [cpuQuota(v2.root, "/a/b"), cpuQuota(v1.root, "/docker/x"), cpuQuota(none.root, "/")],
    [2.5, 1.5, Number.POSITIVE_INFINITY],
  );
});

test("a memory limit on a parent cgroup counts", () => {
  const v2 = folder({ "a/memory.max": "500000000\n", "a/b/memory.max": "max\n" });
  const v1 = folder({
    "memory/a/memory.limit_in_bytes": "7000\n",
    "memory/a/b/memory.limit_in_bytes": "9000\n",
  });
  assert.deepEqual(
    [memoryLimit(v2.root, "/a/b"), memoryLimit(v1.root, "/a/b"), memoryLimit(v2.root, "/")],
    [5e8, 7000, Number.POSITIVE_INFINITY],
  );
});

test("every file goes to the pool, on any number of cores, unless there are few or --serial", async () => {
  const dir = folder(
    all(
      Array.from({ length: 10 }, (_, index) => `in/${index}.png`),
      await png(),
    ),
  );
  const workersWith = async (cores, ...flags) => {
    dir.write(
      "spy.cjs",
      `require("node:os").availableParallelism = () => ${cores};
      const { isMainThread } = require("node:worker_threads");
      const fs = require("node:fs");
      const { openSync } = fs;
      fs.openSync = (path, ...rest) => {
        if (isMainThread && /\\d\\.png$/.test(path)) console.error("on the main thread");
        return openSync(path, ...rest);
      };
      process.on("worker", () => console.error("a worker"));`,
    );
    const { stderr, code } = await dir.start(["in", "out", "--force", ...flags], {
      node: ["-r", "./spy.cjs"],
    }).ended;
    assert.equal(code, 0);
    return [/a worker/g, /main thread/g].map((line) => stderr.match(line)?.length ?? 0);
  };
  assert.deepEqual(await workersWith(1), [1, 0]);
  assert.deepEqual(await workersWith(1, "-j", 32), [2, 0]);
  assert.deepEqual(await workersWith(8, "--include", "[0-3].png"), [0, 4]);
  assert.deepEqual(await workersWith(8, "--serial"), [0, 10]);
  // A container's CPU limit would count too.
  const cores = Math.min(8, Math.ceil(cpuQuota("/sys/fs/cgroup", "/")));
  assert.deepEqual(await workersWith(8), [cores, 0]);
});

test("help fits 80 columns, and completion offers flags and commands", async () => {
  const dir = folder();
  const { stdout } = await dir.thumbs("--help");
  assert.match(stdout, /Picture:[\s\S]*Examples:/);
  assert.deepEqual(
    stdout.split("\n").filter((line) => line.length > 80),
    [],
  );
  assert.match((await dir.thumbs("--version")).stdout, /^\d+\.\d+\.\d+\n$/);

  const env = { SHELL: "/bin/bash" };
  const offered = async (...words) =>
    (await dir.start(["--get-yargs-completions", "thumbs", ...words], { env }).ended).stdout;
  assert.match((await dir.start(["completion"], { env }).ended).stdout, /complete .* thumbs/);
  assert.match(await offered("in", "out", "--pr"), /^--prune$/m);
  assert.match(await offered("cr"), /^crawl$/m);
  assert.equal(await offered("phot"), "");
});

test("a config file runs a bare `thumbs`, with paths from its own folder, and flags win", async () => {
  const json = `\ufeff${JSON.stringify({ input: "in", output: "out", size: 90, format: "png" }, null, 2).replaceAll("\n", "\r\n")}`;
  const dir = folder({ "site/in/a.jpg": A, "site/thumbs.config.json": json });
  await dir.start([], { cwd: dir.path("site") }).ended;
  await assertCard(dir.path("site/out/a_thumb.png"), "90x60");
  await dir.thumbs("--config", "site/thumbs.config.json", "-s", 30);
  await assertCard(dir.path("site/out/a_thumb.png"), "30x20");
});

test("a config file's mistakes are named", async () => {
  const cases = [
    ['{"qualty": 5}', /thumbs\.config\.json: unknown option qualty; did you mean quality/],
    ['{"presets": {"a": {"fit": "fill"}}}', /presets\.a\.fit: expected inside/],
    ['{"size": 5,}', /thumbs\.config\.json: .*JSON/],
    ["[]", /expected an object/],
  ];
  for (const [text, message] of cases) {
    const { code, stderr } = await folder({ "thumbs.config.json": text }).thumbs();
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test("presets make different things from different globs", async () => {
  const presets = {
    avatars: { include: ["people", "both.jpg"], size: 48, fit: "cover" },
    banners: { include: ["wide/*", "both.jpg"], size: "120x", format: "webp" },
  };
  const dir = folder({
    ...all(["in/people/a.jpg", "in/wide/b.jpg", "in/both.jpg", "in/neither.jpg"], A),
    "thumbs.config.mjs": `export default ${JSON.stringify({ input: "in", output: "out", manifest: true, presets })}`,
  });
  await dir.thumbs();
  assert.deepEqual(dir.list("out"), [
    "both_thumb_avatars.jpg",
    "both_thumb_banners.webp",
    "manifest.json",
    "people/a_thumb.jpg",
    "wide/b_thumb.webp",
  ]);
  await assertCard(dir.path("out/people/a_thumb.jpg"), "48x48");
  await assertCard(dir.path("out/wide/b_thumb.webp"), "120x80");
  assert.deepEqual(JSON.parse(dir.read("out/manifest.json")).images["both.jpg"].presets.banners, {
    srcset: { webp: "both_thumb_banners.webp 120w" },
  });
});

test("a worker holds more tasks only while the storage is slow", () => {
  const depth = new Depth(3, 15);
  const after = (...jobs) => {
    for (let count = 0; count < 8; count++) depth.learnFrom(jobs[count % jobs.length]);
    return depth.tasks;
  };
  assert.equal(after({ ms: 40, readMs: 1 }), 3);
  assert.equal(after({ ms: 40, readMs: 1 }, { ms: 40, readMs: 30 }), 3);
  assert.ok(after({ ms: 60, readMs: 20 }) >= 6);
  assert.equal(after({ ms: 200, readMs: 250 }), 15);
  assert.equal(after({ ms: 40 }), 3);
});
