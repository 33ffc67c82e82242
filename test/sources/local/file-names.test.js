import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { all, folder, WITHOUT_PRIVILEGE } from "../../helpers/command.js";
import { jpeg, png } from "../../helpers/pictures.js";

const A = await jpeg();
const inFolder = (names) =>
  folder(
    all(
      names.map((name) => `in/${name}`),
      A,
    ),
  );
const LINUX = { skip: process.platform !== "linux" };

test("odd names keep their place", LINUX, async () => {
  const names = [
    "model_2.0_0.2.png",
    "Trip (2024)/a.jpg",
    "x{a,b}/a.jpg",
    "photo[1].jpg",
    "B.JPG",
    "C.JPEG",
    "照片.jpg",
    "🙂.jpg",
    "e\u0301.jpg",
    "\u00e9.jpg",
    "-dash.jpg",
    "2024.10/a.jpg",
    "line\nbreak/\nb.jpg",
    "back\\slash/a.jpg",
    "{hash}$&.jpg",
    "folder.jpg/a.jpg",
    "!a/b.jpg",
  ];
  const dir = inFolder(names);
  assert.deepEqual((await dir.run("in", "out")).outcomes, all(names, "done"));
  assert.deepEqual(dir.list("out"), names.map((name) => name.replace(/\.\w+$/, "_thumb$&")).sort());
  assert.equal((await dir.run("in/Trip (2024)", "trip")).summary.done, 1);
  assert.equal((await dir.run("in/x{a,b}/*.JPG", "glob")).summary.done, 1);
  assert.equal((await dir.run("in/photo[1].jpg", "one")).summary.done, 1);
  assert.equal((await dir.run("in", "some", "--include", "Trip (2024)/**")).summary.done, 1);
});

test("a name that cannot be handled is reported, and its neighbours are done", LINUX, async () => {
  const long = `${"n".repeat(250)}.jpg`;
  const dir = inFolder(["a.jpg", long]);
  const latin1 = (name) =>
    Buffer.concat([Buffer.from(dir.path("in/")), Buffer.from(name, "latin1")]);
  writeFileSync(latin1("caf\xe9.jpg"), A);
  mkdirSync(latin1("\xe9t\xe9"));
  const { outcomes } = await dir.run("in", "out");
  assert.deepEqual(outcomes, {
    "a.jpg": "done",
    [long]: "NAME_TOO_LONG",
    "caf\ufffd.jpg": "BAD_NAME",
    "\ufffdt\ufffd": "BAD_NAME",
  });
  execFileSync("rm", ["-r", dir.path("in")]);
});

test("control characters do not reach the terminal", LINUX, async () => {
  const name = "\x1b[31m\x9b\x07\u202e.jpg";
  const dir = folder({ [`in/${name}`]: "no", [`in/ok${name}`]: A });
  for (const flags of [["--dry-run"], ["--verbose"], ["--json"]]) {
    const { stdout, stderr } = await dir.thumbs("in", "out", ...flags);
    assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  }
  assert.equal((await dir.run("in", "out")).outcomes[name], "NOT_AN_IMAGE");
});

test("clutter is left out unless asked for; globs match at any depth and in any case", async () => {
  const dir = inFolder([
    "a.jpg",
    "sub/B.JPG",
    "sub/c.png",
    "._a.jpg",
    "@eaDir/a.jpg",
    "__MACOSX/a.jpg",
    ".hidden/a.jpg",
    "node_modules/x/a.jpg",
  ]);
  const found = async (input, ...flags) =>
    Object.keys((await dir.run(input, "out", "--dry-run", ...flags)).outcomes).sort();
  assert.deepEqual(await found("in"), ["a.jpg", "sub/B.JPG", "sub/c.png"]);
  assert.deepEqual(await found("in", "--include", "*.jpg"), ["a.jpg", "sub/B.JPG"]);
  assert.deepEqual(await found("in", "--exclude", "sub"), ["a.jpg"]);
  assert.deepEqual(await found("in", "--include", ".hidden", "--include", "node_modules/**"), [
    ".hidden/a.jpg",
    "node_modules/x/a.jpg",
  ]);
  assert.deepEqual(await found("in/*.jpg"), ["a.jpg"]);
  assert.deepEqual(await found("in/**/*.{png,gif}"), ["sub/c.png"]);
});

test("links are followed, loops once, and what cannot be read is reported", LINUX, async () => {
  const dir = folder(
    all(["in/a.jpg", "in/sub/b.jpg", "in/locked/c.jpg", "in/private.jpg", "far/d.jpg"], A),
  );
  const links = {
    "in/file.jpg": "../far/d.jpg",
    "in/folder": "../far",
    "in/sub/up": "..",
    "far/back": "../in",
    "in/broken.jpg": "nowhere",
    "in/self.jpg": "self.jpg",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, dir.path(path));
  execFileSync("mkfifo", [dir.path("in/pipe.jpg")]);
  dir.write("in/empty.jpg", "");
  for (const path of ["in/locked", "in/private.jpg"]) chmodSync(dir.path(path), 0);
  const { outcomes } = await dir.start(["in", "out", "--json"], { via: WITHOUT_PRIVILEGE }).ended;
  chmodSync(dir.path("in/locked"), 0o700);
  assert.deepEqual(outcomes, {
    ...all(["a.jpg", "sub/b.jpg", "file.jpg", "folder/d.jpg"], "done"),
    ...all(["broken.jpg", "self.jpg"], "BROKEN_LINK"),
    ...all(["locked", "private.jpg"], "UNREADABLE"),
    "pipe.jpg": "NOT_A_FILE",
    "empty.jpg": "EMPTY",
  });
});

test("sources that would share a name keep their extension, whichever of them is run", async () => {
  const dir = inFolder([
    "a.jpg",
    "a.png",
    "a.webp",
    "b.png",
    "IMG_1.HEIC",
    "IMG_1.JPG",
    "IMG_1.CR2",
  ]);
  await dir.run("in", "auto", "--include", "IMG*");
  assert.deepEqual(dir.list("auto"), [
    "IMG_1.CR2_thumb.jpg",
    "IMG_1.HEIC_thumb.jpg",
    "IMG_1_thumb.JPG",
  ]);
  await dir.run("in", "webp", "-f", "webp", "--exclude", "IMG*");
  assert.deepEqual(dir.list("webp"), [
    "a.jpg_thumb.webp",
    "a.png_thumb.webp",
    "a_thumb.webp",
    "b_thumb.webp",
  ]);
  await dir.run("in/a.png", "one", "-f", "webp");
  assert.deepEqual(dir.list("one"), ["a.png_thumb.webp"]);
});

test("templates are filled in, and one that collides is refused", async () => {
  const dir = inFolder(["x/a.jpg", "y/a.jpg"]);
  await dir.run(
    "in",
    "out",
    "-s",
    "60x,30",
    "--name",
    "{size}/{dir}/{name}-{srcext}-{width}x{height}.{hash}.{ext}",
    "--include",
    "x",
  );
  assert.match(
    dir.list("out").join(" "),
    /^30\/x\/a-jpg-30x20\.[0-9a-f]{10}\.jpg 60x\/x\/a-jpg-60x40\.[0-9a-f]{10}\.jpg$/,
  );
  const flat = await dir.thumbs("in", "flat", "--name", "{name}.{ext}");
  assert.match(flat.stderr, /x\/a\.jpg and y\/a\.jpg would both become a\.jpg/);
  const sizes = await dir.thumbs("in", "flat", "-s", "10,20", "--name", "{dir}/{name}.{ext}");
  assert.deepEqual([flat.code, sizes.code, existsSync(dir.path("flat"))], [2, 2, false]);
  const { files } = await dir.run(
    "in",
    "widths",
    "-s",
    "60x,400x,800x",
    "--name",
    "{dir}/{name}-{width}.{ext}",
  );
  assert.deepEqual(
    files[0].outputs.map(({ width }) => width),
    [60, 120],
  );
  assert.equal(
    (await dir.run("in", "widths", "-s", "60x,400x,800x", "--name", "{dir}/{name}-{width}.{ext}"))
      .summary.fresh,
    2,
  );
});

test("thumbnails are never taken for sources", async () => {
  const dir = inFolder(["a.jpg", "sub/b.jpg"]);
  for (const _ of [1, 2]) assert.equal((await dir.run("in", "in/thumbs")).summary.total, 2);
  rmSync(dir.path("in/thumbs"), { recursive: true });
  for (const _ of [1, 2]) await dir.run("in", "in");
  rmSync(dir.path("in/.thumbs"), { recursive: true });
  assert.equal((await dir.run("in", "in")).code, 0);
  await dir.run("in", "in", "-s", "20,30", "--prune");
  assert.deepEqual(dir.list("in"), [
    "a.jpg",
    "a_thumb_20.jpg",
    "a_thumb_30.jpg",
    "sub/b.jpg",
    "sub/b_thumb_20.jpg",
    "sub/b_thumb_30.jpg",
  ]);
});

test("no source is written to, even with --force", LINUX, async () => {
  const other = await jpeg(90, 90);
  const dir = folder({
    "in/sub/a.jpg": A,
    "pair/a.jpg": A,
    "pair/a_thumb.jpg": other,
    "mixed/a.png": await png(),
    "mixed/a.jpg": A,
    "kept/a.jpg": other,
  });
  mkdirSync(dir.path("out"));
  symlinkSync("../in/sub", dir.path("out/sub"));
  mkdirSync(dir.path("links"));
  symlinkSync("../kept/a.jpg", dir.path("links/a.jpg"));
  const originals = () => ["in", "pair", "mixed", "kept"].map(dir.tree);
  const before = originals();
  const same = ["--force", "-s", 20, "--name", "{dir}/{name}.{ext}"];
  assert.equal((await dir.run("in", "in", ...same)).code, 2);
  assert.equal((await dir.run("mixed", "mixed", ...same, "-f", "jpeg")).code, 2);
  assert.equal((await dir.run("links", "kept", ...same)).code, 2);
  assert.deepEqual((await dir.run("in", "out", ...same)).outcomes, {
    "sub/a.jpg": "UNSAFE_OUTPUT",
  });
  assert.deepEqual((await dir.run("pair", "pair", "--force")).outcomes, {
    "a.jpg": "UNSAFE_OUTPUT",
  });
  assert.deepEqual(originals(), before);
});
