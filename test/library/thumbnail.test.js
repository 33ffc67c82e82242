import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createReadStream, mkdirSync, readdirSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ThumbsError, thumbnail } from "../../dist/bundle/index.js";
import { fixture, folder, ROOT, until } from "../helpers/command.js";
import { FFMPEG, needsFfmpeg } from "../helpers/ffmpeg.js";
import { assertCard, assertColour, card, jpeg, look, SLOW_SVG } from "../helpers/pictures.js";

const PHOTO = await jpeg(600, 400);
const temporary = folder().root;
for (const name of ["TMPDIR", "TEMP"]) process.env[name] = temporary;
const untilTidy = () => until(() => readdirSync(temporary).length === 0, "temporary files to go");
const fails = (call, code, message = /./) =>
  assert.rejects(call, (error) => {
    assert.ok(error instanceof ThumbsError, error);
    assert.equal(error.code, code);
    assert.match(error.message, message);
    return true;
  });

test("every kind of source gives the same picture", async () => {
  const path = folder({ "a.jpg": PHOTO }).path("a.jpg");
  const padded = Buffer.concat([Buffer.alloc(9), PHOTO]);
  const sources = [
    PHOTO,
    new Uint8Array(padded).subarray(9),
    new Uint8Array(PHOTO).buffer,
    path,
    pathToFileURL(path),
    createReadStream(path),
    new Blob([PHOTO]),
    new Response(PHOTO).body,
  ];
  const [first, ...others] = await Promise.all(sources.map((one) => thumbnail(one, { size: 300 })));
  const [{ data, ...output }] = first.outputs;
  assert.deepEqual([first.width, first.height, first.bytes], [600, 400, PHOTO.length]);
  assert.deepEqual(output, { format: "jpeg", width: 300, height: 200, bytes: data.length });
  await assertCard(data, "300x200");
  for (const other of others) assert.deepEqual(other, first);
});

test("it gives the command's bytes, on a thread or in a process", async () => {
  const names = [
    "imgs/trip/morning.jpg",
    "imgs/trip/phone.heic",
    "imgs/day.gif",
    "imgs/hills.svg",
    "formats/card.bmp",
  ];
  const files = Object.fromEntries(names.map((name) => [`in/${name}`, fixture(name)]));
  const dir = folder({ ...files, "logo.png": fixture("imgs/cut-out.png") });
  const flags = ["-s", "64,40x", "-f", "auto,webp", "--metadata", "all", "--placeholder"];
  const run = await dir.run("in", "out", ...flags, "--watermark", "logo.png");
  assert.equal(run.summary.done, names.length);
  const options = {
    size: [64, "40x"],
    format: ["auto", "webp"],
    metadata: "all",
    placeholder: true,
    watermark: dir.path("logo.png"),
  };
  for (const { source, outputs, placeholder, taken } of run.files) {
    const made = await thumbnail(fixture(source), options);
    assert.deepEqual([made.placeholder, made.taken], [placeholder, taken]);
    const expected = outputs.map(({ path, ...rest }) => ({
      ...rest,
      data: dir.read(`out/${path}`),
    }));
    assert.deepEqual(made.outputs, expected, source);
  }
  await untilTidy();
});

test("a clip in memory gets a real file, which is removed", needsFfmpeg, async () => {
  const dir = folder();
  execFileSync(FFMPEG, [
    "-v",
    "error",
    "-f",
    "lavfi",
    "-i",
    "color=red:64x48:d=1",
    dir.path("a.mp4"),
  ]);
  await fails(thumbnail(dir.read("a.mp4")), "NOT_AN_IMAGE", /needs video/);
  const { outputs, isVideo } = await thumbnail(dir.read("a.mp4"), { video: true });
  assert.equal(isVideo, true);
  assertColour((await look(outputs[0].data)).at(0.5, 0.5), [255, 0, 0], 12);
  assert.deepEqual(readdirSync(temporary), []);
});

test("a huge source works as bytes and as a stream", async () => {
  const huge = Buffer.concat([
    await card(600, 400).tiff({ compression: "none" }).toBuffer(),
    Buffer.alloc(65 << 20),
  ]);
  for (const source of [huge, Readable.from([huge.subarray(0, 40e6), huge.subarray(40e6)])])
    await assertCard((await thumbnail(source, { size: 300 })).outputs[0].data, "300x200");
  assert.deepEqual(readdirSync(temporary), []);
});

test("wrong arguments and bad pictures say what is wrong", async () => {
  const dir = folder();
  mkdirSync(dir.path("d"));
  await fails(thumbnail(), "BAD_INPUT", /expected a Buffer, a stream or a path, got undefined/);
  await fails(thumbnail("http://127.0.0.1/a.jpg"), "BAD_INPUT", /fetch it/);
  await fails(thumbnail(Readable.from(["text"])), "BAD_INPUT", /stream of bytes, got String/);
  for (const text of ["data:image/png;base64,AAAA", "A".repeat(5000), '<svg width="1"/>'])
    await fails(thumbnail(text), "BAD_INPUT", /got a picture as text/);
  const used = Readable.from([PHOTO]);
  await used.toArray();
  await fails(thumbnail(used), "BAD_INPUT", /already been read/);
  await fails(thumbnail(PHOTO, 256), "BAD_OPTION", /expected an object/);
  await fails(thumbnail(PHOTO, { size: -1 }), "BAD_OPTION", /^size: expected/);
  await fails(thumbnail(PHOTO, { size: Number.NaN }), "BAD_OPTION", /got NaN$/);
  await fails(thumbnail(PHOTO, { maxOutput: 1n }), "BAD_OPTION", /got BigInt$/);
  await fails(thumbnail(PHOTO, { watermark: PHOTO }), "BAD_OPTION", /a file, got Buffer$/);
  await fails(thumbnail(PHOTO, { fromat: "png" }), "BAD_OPTION", /did you mean format/);
  await fails(thumbnail(PHOTO, { jobs: 2 }), "BAD_OPTION", /option of thumbs\(\)/);
  await fails(thumbnail(PHOTO, { signal: 1 }), "BAD_OPTION", /AbortSignal/);
  await fails(thumbnail(dir.path("no.jpg")), "UNREADABLE", /no\.jpg: .*no such file/);
  await fails(thumbnail(createReadStream(dir.path("no.jpg"))), "UNREADABLE", /no such file/);
  await fails(thumbnail(dir.path("d")), "NOT_A_FILE");
  await fails(thumbnail(Buffer.alloc(0)), "EMPTY");
  await fails(thumbnail(PHOTO.subarray(0, PHOTO.length >> 1)), "TRUNCATED");
  await fails(thumbnail(PHOTO, { maxPixels: 100 }), "TOO_MANY_PIXELS", /maxPixels/);
  await fails(thumbnail(new Blob([PHOTO]), { maxBytes: 100 }), "TOO_LARGE");
  await fails(thumbnail(new PassThrough(), { timeout: 0.1 }), "TIMEOUT", /did not arrive/);
  await fails(thumbnail(Buffer.from(SLOW_SVG), { timeout: 0.5 }), "TIMEOUT");
});

test("only so many streams are read at once, and those that stall hold up no Buffer", async () => {
  const stop = new AbortController();
  let started = 0;
  const calls = Array.from({ length: 200 }, () =>
    thumbnail(new Readable({ read: () => started++ }), {
      signal: AbortSignal.any([stop.signal]),
    }).catch((error) => error),
  );
  await thumbnail(PHOTO);
  assert.equal(started, 128);
  stop.abort();
  for (const error of await Promise.all(calls)) assert.equal(error, stop.signal.reason);
  await thumbnail(new Blob([PHOTO]));
});

test("calls share their workers, and neither those nor a cancelled job keep a program running", () => {
  const program = `
    import { readFileSync } from "node:fs";
    import { thumbnail, thumbs } from "${pathToFileURL(ROOT)}dist/bundle/index.js";
    let workers = 0;
    process.on("worker", () => workers++);
    for (const output of ["x", "y"]) await thumbs({ input: "a.jpg", output, jobs: 1 });
    await thumbnail("a.jpg");
    const signal = AbortSignal.timeout(1500);
    const { name } = await thumbnail("slow.svg", { signal, size: 4000 }).catch((error) => error);
    await thumbnail(readFileSync("a.svg"));
    console.log(workers, name);`;
  const dir = folder({ "a.jpg": PHOTO, "slow.svg": SLOW_SVG, "a.svg": fixture("imgs/hills.svg") });
  const options = { cwd: dir.root, timeout: 28_000, encoding: "utf8" };
  const said = execFileSync(process.execPath, ["--input-type=module", "-e", program], options);
  assert.equal(said, "1 TimeoutError\n");
});
