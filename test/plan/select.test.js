// --min-rating, --since and --until.
import assert from "node:assert/strict";
import { test } from "node:test";
import sharp from "sharp";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const xmp = (description) =>
  `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" ${description}</rdf:Description></rdf:RDF></x:xmpmeta>`;
const rated = (stars) => xmp(`xmp:Rating="${stars}">`);
const A = await jpeg(600, 400);
const withRating = (stars) => sharp(A).withXmp(rated(stars)).toBuffer();
const takenAt = (DateTimeOriginal, OffsetTimeOriginal = "+00:00") =>
  sharp(A).withExif({ IFD2: { DateTimeOriginal, OffsetTimeOriginal } }).toBuffer();

test("--min-rating reads the sidecar first, and counts no rating as 0", async () => {
  const dir = folder({
    "in/three.jpg": await withRating(3),
    "in/two.jpg": await withRating(2),
    "in/none.jpg": A,
    "in/raised.jpg": await withRating(1),
    "in/raised.xmp": xmp("><xmp:Rating>5</xmp:Rating>"),
    "in/cleared.jpg": await withRating(5),
    "in/cleared.jpg.xmp": rated(0),
    "in/rejected.jpg": await withRating(-1),
  });
  const { code, files, summary } = await dir.run("in", "out", "--min-rating", 3);
  assert.deepEqual([code, summary.skipped], [0, 4]);
  assert.deepEqual(dir.list("out"), ["raised_thumb.jpg", "three_thumb.jpg"]);
  assert.deepEqual(files.flatMap(({ rating, outputs }) => (outputs ? rating : [])).sort(), [3, 5]);
  const { outcomes } = await dir.run("in", "all", "--min-rating", 0);
  assert.deepEqual([outcomes["none.jpg"], outcomes["rejected.jpg"]], ["done", "NOT_SELECTED"]);
});

test("--since and --until include both days, by the camera's clock", async () => {
  const dir = folder({
    "in/before.jpg": await takenAt("2024:05:08 23:59:59", "-10:00"),
    "in/first.jpg": await takenAt("2024:05:09 00:00:00", "+12:00"),
    "in/last.jpg": await takenAt("2024:05:10 23:59:59", "-10:00"),
    "in/after.jpg": await takenAt("2024:05:11 00:00:00", "+12:00"),
    "in/undated.jpg": A,
  });
  const { summary } = await dir.run("in", "out", "--since", "2024-5-9", "--until", "2024-05-10");
  assert.deepEqual([dir.list("out"), summary.skipped], [["first_thumb.jpg", "last_thumb.jpg"], 3]);
});

test("a photo that is left out is not decoded", async () => {
  const whole = await withRating(1);
  const dir = folder({ "in/cut.jpg": whole.subarray(0, whole.length - 500) });
  assert.deepEqual((await dir.run("in", "out", "--min-rating", 2)).outcomes, {
    "cut.jpg": "NOT_SELECTED",
  });
  assert.deepEqual((await dir.run("in", "out")).outcomes, { "cut.jpg": "TRUNCATED" });
});

test("a Fujifilm camera's rating is read from its maker note", async () => {
  const le = (value, bytes) => Buffer.from(new Uint32Array([value]).buffer, 0, bytes);
  const directory = (tag, type, count, value) =>
    Buffer.concat([le(1, 2), le(tag, 2), le(type, 2), le(count, 4), le(value, 4), le(0, 4)]);
  const note = Buffer.concat([Buffer.from("FUJIFILM"), le(12, 4), directory(0x1431, 4, 1, 4)]);
  const exif = Buffer.concat([
    Buffer.from("Exif\0\0II*\0\x08\0\0\0"),
    directory(0x8769, 4, 1, 26),
    directory(0x927c, 7, note.length, 44),
    note,
  ]);
  const segment = Buffer.concat([Buffer.of(0xff, 0xe1, 0, exif.length + 2), exif]);
  const dir = folder({ "in/a.jpg": Buffer.concat([A.subarray(0, 2), segment, A.subarray(2)]) });
  const { files } = await dir.run("in", "out", "--min-rating", 4);
  assert.deepEqual([files[0].status, files[0].rating], ["done", 4]);
});

test("a selected picture that is larger than its header comes out as it does with no filter", async () => {
  const noise = { type: "gaussian", mean: 128, sigma: 40 };
  const noisy = sharp({
    create: { width: 600, height: 400, channels: 3, background: "red", noise },
  });
  const sources = {};
  for (const format of ["jpeg", "png", "webp", "tiff"])
    sources[`in/${format}.${format}`] = await noisy
      .clone()
      .toFormat(format, { quality: 100 })
      .toBuffer();
  const dir = folder(sources);
  await Promise.all([dir.run("in", "plain"), dir.run("in", "chosen", "--min-rating", 0)]);
  assert.equal(dir.list("plain").length, 4);
  assert.deepEqual(dir.tree("chosen"), dir.tree("plain"));
});

test("a dry run says what the filter would leave out, in a folder and in shards", async () => {
  const dir = folder({ "in/three.jpg": await withRating(3), "in/two.jpg": await withRating(2) });
  for (const flags of [[], ["--tar", 10]]) {
    const { outcomes, stderr } = await dir.run(
      "in",
      "out",
      "--min-rating",
      3,
      "--dry-run",
      ...flags,
    );
    assert.deepEqual(outcomes, { "three.jpg": "done", "two.jpg": "NOT_SELECTED" });
    assert.match(stderr, /skipped 1 photo by rating or date/);
  }
});
