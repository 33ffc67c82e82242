import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { heif, irot, single, tiled } from "../../../../fixtures/heif.js";
import { all, ROOT, until } from "../../../helpers/command.js";
import {
  FFMPEG,
  needsFfmpeg,
  needsShell,
  runWith,
  standIn,
  started,
  stuck,
  untilAllHaveEnded,
} from "../../../helpers/ffmpeg.js";
import { decodeHere, inFolder } from "../../../helpers/heic.js";

const photos = Object.fromEntries([0, 1, 2, 3].map((turns) => [turns, heif(tiled(irot(turns)))]));
const allDone = all(
  Object.keys(photos).map((name) => `${name}.heic`),
  "done",
);

test("one ffmpeg decodes photo after photo, and is gone when the call returns", {
  skip: needsFfmpeg.skip || needsShell.skip,
}, () => {
  const dir = inFolder(photos);
  const script = `
    import { execFileSync } from "node:child_process";
    import { thumbs } from "batch-thumbs";
    await thumbs({ input: process.argv[1] + "/in", output: process.argv[1] + "/out", jobs: 1 });
    const all = execFileSync("ps", ["-A", "-o", "ppid=,comm="], { encoding: "utf8" }).split("\\n");
    console.log(all.filter((line) => parseInt(line) === process.pid).length);`;
  const env = { ...process.env, THUMBS_FFMPEG: standIn(dir, `exec '${FFMPEG}' "$@"`) };
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ["--input-type=module", "-e", script, dir.root],
    { cwd: ROOT, env },
  );
  assert.equal(`${stdout}`.trim(), "1", `only ps should be left. ${stderr}`);
  assert.equal(dir.list("out").filter((name) => name.endsWith(".jpg")).length, 4);
  // An older ffmpeg refuses the first spelling of an option.
  assert.ok(started(dir).length <= 2);
});

test(
  "an ffmpeg that is missing, fails, stops short, babbles or sticks costs no file",
  needsShell,
  async () => {
    const reference = inFolder(photos);
    await runWith("off", reference, "in", "out");
    const kinds = [
      (dir) => dir.path("absent"),
      (dir) => standIn(dir, "echo Unrecognized option >&2; exit 1"),
      (dir) =>
        standIn(dir, "printf 'YUV4MPEG2 W128 H128 F25:1\\nFRAME\\n'; head -c 30000 /dev/zero"),
      (dir) => standIn(dir, "head -c 9000000 /dev/zero"),
    ];
    for (const make of kinds) {
      const dir = inFolder(photos);
      assert.deepEqual((await runWith(make(dir), dir, "in", "out")).outcomes, allDone);
      assert.deepEqual(dir.tree("out"), reference.tree("out"));
    }
    const dir = inFolder({ 0: photos[0] });
    await runWith(stuck(dir), dir, "in", "out", "--timeout", "4");
    assert.deepEqual(dir.read("out/0_thumb.jpg"), reference.read("out/0_thumb.jpg"));
    await untilAllHaveEnded(dir);
  },
);

test("SIGKILL leaves no ffmpeg behind", needsShell, async () => {
  const dir = inFolder(photos);
  const run = dir.start(["in", "out", "-j", "2"], { env: { THUMBS_FFMPEG: stuck(dir) } });
  await until(() => started(dir).length >= 2);
  run.child.kill("SIGKILL");
  await untilAllHaveEnded(dir);
});

test("a photo decoded without ffmpeg says that it would help, unless it was turned off", async () => {
  const dir = inFolder({ a: photos[0] });
  const adviceWith = async (ffmpeg) =>
    (await decodeHere(dir.path("in/a.heic"), "reduced", ffmpeg)).advice;
  assert.match(await adviceWith(dir.path("absent")), /Installing ffmpeg/);
  assert.equal(await adviceWith("off"), undefined);
});

test("ffmpeg itself decodes each kind of stream, with no fall back", needsFfmpeg, async () => {
  for (const name of [
    "plain",
    "limited-709",
    "422-10",
    "444-12",
    "grey",
    "grey-10",
    "reordered",
    "pq",
  ]) {
    const dir = inFolder({ a: heif(single(name)) });
    assert.equal(
      (await decodeHere(dir.path("in/a.heic"), "reduced", FFMPEG)).advice,
      undefined,
      name,
    );
  }
});

test("a kept ffmpeg never gives one photo's frame for another", needsFfmpeg, async () => {
  const names = ["plain", "preview", "reordered", "preview", "limited-709", "preview", "reordered"];
  for (const name of names) {
    const path = inFolder({ a: heif(single(name)) }).path("in/a.heic");
    const { pixels } = await decodeHere(path, "reduced", FFMPEG);
    assert.deepEqual(pixels, (await decodeHere(path, "reduced")).pixels, name);
  }
});
