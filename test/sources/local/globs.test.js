import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { thumbs, thumbsStream } from "batch-thumbs";
import fastGlob from "fast-glob";
import { all, folder } from "../../helpers/command.js";
import { needsFfmpeg } from "../../helpers/ffmpeg.js";
import { jpeg } from "../../helpers/pictures.js";
import { has, needs } from "../../helpers/platform.js";

const NAMES = [
  ...Array.from({ length: 13 }, (_, index) => `IMG_${index + 1}.jpg`),
  ...[
    "_draft.jpg",
    "keep.jpg",
    ...(has("anyCharacter") ? ["a|b.jpg"] : []),
    "a.png",
    "a/x.jpg",
    "a/keep.jpg",
    "b/x.jpg",
    "b/c/x.jpg",
  ],
  ...["b/c/a/y.jpg", "C++(old)/x.jpg", "#1.jpg", "!x.jpg", "sp ace.jpg"],
];
const dir = folder(
  all(
    NAMES.map((name) => `in/${name}`),
    "x",
  ),
);

async function listed(input, options, where = dir) {
  const { results } = await thumbs({
    input: where.path(input),
    output: where.path("out"),
    dryRun: true,
    ...options,
  });
  return results.map(({ source }) => source).sort();
}

test("a glob matches what fast-glob matches", async () => {
  const globs = [
    "IMG_{1..12}.jpg",
    "{a,b/c}/*.jpg",
    "{a,nowhere}/x.jpg",
    "{a,b}/x.jpg",
    "[!_I]*.jpg",
    "**/@(x|y).jpg",
    "*/**/x.jpg",
    "IMG_?.jpg",
  ];
  for (const glob of globs) {
    const expected = fastGlob.sync(glob, { cwd: dir.path("in") }).sort();
    assert.ok(expected.length > 0);
    assert.deepEqual(await listed(`in/${glob}`), expected, glob);
  }
  const input = `{${dir.path("in/a")},${dir.path("in/b")}}/x.jpg`;
  assert.deepEqual(await listed("", { input }), ["a/x.jpg", "b/x.jpg"]);
});

async function assertLikeGit(lines) {
  if (!existsSync(dir.path("in/.git")))
    execFileSync("git", ["init", "-q"], { cwd: dir.path("in") });
  dir.write("in/.gitignore", lines.join("\n"));
  const { stdout } = spawnSync(
    "git",
    ["-c", "core.ignoreCase=true", "check-ignore", "--stdin", "-z"],
    { cwd: dir.path("in"), input: NAMES.join("\0"), encoding: "utf8" },
  );
  const ignored = stdout.split("\0").filter(Boolean).sort();
  assert.ok(ignored.length > 0, `${lines}`);
  assert.deepEqual(await listed("in", { include: lines }), ignored, `${lines}`);
  assert.deepEqual(
    await listed("in", { exclude: lines }),
    NAMES.filter((name) => !ignored.includes(name)).sort(),
    `${lines}`,
  );
}

test("--include and --exclude match what git ignores", needs("git"), async () => {
  const cases = [
    ["[!_]*.jpg"],
    ["[^k]*.jpg"],
    ["*.jpg", "!keep.jpg"],
    ["*/"],
    ["C++(old)"],
    ["a"],
    ["/a"],
    ["a/"],
    ["b/*.jpg"],
    ["**/a/*.jpg"],
    ["b/**"],
    ["b/**/x.jpg"],
    ["a/", "!a/keep.jpg"],
    ["a/*", "!a/keep.jpg"],
    ["\\!x.jpg"],
    ["\\#1.jpg"],
    ["IMG_1?.jpg"],
    ["IMG_[2-4].JPG"],
    ["sp ace.jpg"],
    ["*", "!*/", "!x.jpg"],
  ];
  for (const lines of cases) await assertLikeGit(lines);
});

test("a | in a filter is a plain character, as for git", needs("git", "anyCharacter"), () =>
  assertLikeGit(["a|b.jpg"]),
);

test("--include takes brace lists, a leading ./ and a leading #", async () => {
  assert.deepEqual(
    await listed("in", {
      include: ["{keep,_draft}.jpg", "./*.{png,gif}", "#1.jpg"],
      exclude: "a/",
    }),
    ["#1.jpg", "_draft.jpg", "a.png", "keep.jpg"],
  );
});

test(
  "folders that all link to each other give a bounded listing, and a note",
  needs("symlinks"),
  async () => {
    const names = Array.from({ length: 10 }, (_, index) => `d${index}`);
    const web = folder(
      all(
        names.map((name) => `in/${name}/a.jpg`),
        "x",
      ),
    );
    for (const from of names)
      for (const to of names) if (from !== to) symlinkSync(`../${to}`, web.path("in", from, to));
    const { summary } = await thumbs({
      input: web.path("in"),
      output: web.path("out"),
      dryRun: true,
    });
    assert.equal(summary.total, 10 + 90 + 10 * 8);
    assert.match(summary.notes[0], /left out \d+ links, such as d/);
    assert.deepEqual(await listed("in", {}, web), await listed("in", {}, web));
  },
);

test("clips and other files are counted, and rename no still", async (t) => {
  const names = ["a.HEIC", "a.MOV", "b.png", "b.mp4", "b.NEF", "c.txt", "b.xmp"];
  const mixed = folder(
    all(
      names.map((name) => `in/${name}`),
      "x",
    ),
  );
  const plan = (options) =>
    thumbs({
      input: mixed.path("in"),
      output: mixed.path("out"),
      dryRun: true,
      format: "jpeg",
      ...options,
    });
  const paths = ({ results }) => results.map(({ outputs }) => outputs[0].path).sort();
  const plain = await plan();
  assert.deepEqual(
    [paths(plain), plain.summary.passedOver],
    [["a_thumb.jpg", "b.NEF_thumb.jpg", "b_thumb.jpg"], { clips: 2, others: 1 }],
  );
  assert.deepEqual(paths(await plan({ name: "{name}.{ext}" })), ["a.jpg", "b.NEF.jpg", "b.jpg"]);
  await t.test("with --video too", needsFfmpeg, async () => {
    const withClips = await plan({ video: true });
    assert.deepEqual(
      [paths(withClips), withClips.summary.passedOver.clips],
      [[...paths(plain), "b.mp4_thumb.jpg"].sort(), 1],
    );
  });
});

test("files that appear while a list is read are named as in a run over their folder", async () => {
  const A = await jpeg();
  const stream = folder({ "in/first.jpg": A });
  async function* fromList() {
    yield "first.jpg";
    for (const name of ["x.jpg", "x.png"]) stream.write(`in/${name}`, A);
    yield* ["x.jpg", "x.png"];
  }
  const options = { input: stream.path("in"), format: "webp" };
  for await (const event of thumbsStream({
    ...options,
    fromList: fromList(),
    output: stream.path("list"),
  }))
    assert.equal(event.error, undefined);
  await thumbs({ ...options, output: stream.path("whole") });
  assert.deepEqual(stream.tree("list"), stream.tree("whole"));
});
