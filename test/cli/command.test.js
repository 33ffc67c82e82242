import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { BIN, folder, until } from "../helpers/command.js";
import { assertCard, jpeg, look, manyJpegs, png } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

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
    ["in out --watch --dry-run", /--dry-run cannot be used with --watch/],
    ["in out --queue http://:hunter2@127.0.0.1", /--queue: expected a URL(?!.*hunter2)/],
    ["in/a.jpg out --prune", /prune: expected a folder/],
    ["nowhere out", /input: expected .*"nowhere" \(no such file/],
    ["in", /the output is missing. Usage: thumbs <input>... <output>/],
    ["html", /folder is missing. Usage: thumbs html <site>/],
    ["crawl", /the URL is missing. Usage: thumbs crawl <url> <output>/],
    ["bench", /the input is missing. Usage: thumbs bench <input>/],
    ["in out --width 800", /use --size .* 800x\n/],
    ["in out --height 800", /use --size .* x600/],
    ["in out --resize 50%", /use --size 800x600/],
    ["in out --crop", /use --fit cover/],
    ["in out --overwrite", /use --force/],
    ["in -o out", /name the input and then the output/],
    ["in out -s 1x,2x", /add --density 1,2/],
    ["in out --since 2024-02-30", /--since: expected a day/],
    ["in out --since 2024-5-9 --until 2024-5-8", /2024-05-09 is after --until 2024-05-08/],
    ["in out --position 30%,120%", /--position: expected/],
    ["in sheet.pdf", /got sheet.pdf, a kind of file that thumbs does not write/],
    ["in file", /output: expected a folder, got the file/],
    ["in file/out", /cannot use the output folder/],
    ["in out --rotate 90", /unknown option --rotate\n/],
    ["worker in", /expected no more arguments, got in/],
    ["in gs://bucket/x", /or s3:\/\/bucket\/prefix, got a URL that starts with gs:/],
    ["gs://bucket/x out", /expected a path or an http/],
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

test("the summary suggests a size only where none was given and the default may surprise", async () => {
  const dir = folder({ "in/a.jpg": A });
  const said = async (...args) => (await dir.thumbs(...args)).stderr;
  assert.match(await said("in/a.jpg", "a.png"), /-s original/);
  assert.match(await said("in", "one", "--gallery"), /-s 256,1600/);
  assert.doesNotMatch(await said("in/a.jpg", "b.png", "-s", "256px"), /note/);
  assert.doesNotMatch(await said("in", "two"), /note/);
  assert.match(await said("in", "two"), /1 up to date/);
  assert.match(
    await said("in", "two", "-s", 40, 80),
    /two holds earlier outputs.* 80, is the output/,
  );
});

test("no images is said, and is no failure", async () => {
  const { code, stderr } = await folder({ "in/a.txt": "x" }).thumbs("in", "out");
  assert.deepEqual([code, stderr], [0, "No images found. Passed over 1 other file (1 .txt).\n"]);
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

test("a terminal gets a bar and colour, unless NO_COLOR is set", needs("terminal"), async () => {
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

test("help fits 80 columns, and completion offers flags and commands", async () => {
  const dir = folder();
  const { stdout } = await dir.thumbs("--help");
  assert.match(stdout, /Examples:[\s\S]*--size/);
  assert.ok(stdout.split("\n").length <= 50);
  assert.equal((await dir.thumbs("help")).stdout, stdout);
  const helpOf = async (...args) => (await dir.thumbs(...args)).stdout;
  const [full, html, crawl] = [
    await helpOf("--help", "all"),
    await helpOf("html", "-h"),
    await helpOf("help", "crawl"),
  ];
  const flags = ["--sizes", "--depth", "--header", "--tar", "--title"];
  const flagsIn = (text) => flags.filter((flag) => text.includes(` ${flag} `));
  assert.deepEqual([full, html, crawl].map(flagsIn), [
    flags,
    ["--sizes"],
    ["--depth", "--header", "--title"],
  ]);
  assert.deepEqual(
    [stdout, full, html, crawl]
      .join("")
      .split("\n")
      .filter((line) => line.length > 80),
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
