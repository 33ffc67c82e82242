import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, mkdirSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { PassThrough, Readable } from "node:stream";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { ThumbsError, thumbnail } from "../../dist/bundle/index.js";
import { fixture, folder, ROOT, until } from "../helpers/command.js";
import { FFMPEG, needsFfmpeg } from "../helpers/ffmpeg.js";
import { assertCard, assertColour, card, jpeg, look, SLOW_SVG } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { childrenOf } from "../helpers/processes.js";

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
  assert.deepEqual(output, {
    format: "jpeg",
    mimeType: "image/jpeg",
    width: 300,
    height: 200,
    bytes: data.length,
  });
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
      mimeType: `image/${rest.format}`,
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
  await fails(thumbnail(dir.read("a.mp4")), "NOT_AN_IMAGE", /turn on the video option/);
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

test("a buffer may be reused as soon as the call has returned", async () => {
  const expected = await thumbnail(PHOTO);
  for (const asSource of [(bytes) => bytes, (bytes) => bytes.buffer]) {
    const bytes = new Uint8Array(PHOTO);
    const call = thumbnail(asSource(bytes));
    bytes.fill(0);
    assert.deepEqual(await call, expected);
  }
  async function* throughOneBuffer() {
    const chunk = Buffer.alloc(100);
    for (let at = 0; at < PHOTO.length; at += chunk.length)
      yield chunk.subarray(0, PHOTO.copy(chunk, 0, at));
  }
  assert.deepEqual(await thumbnail(throughOneBuffer()), expected);
});

const xmpOf = (rights) =>
  `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt><rdf:li xml:lang="x-default">${rights}</rdf:li></rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta>`;

test(
  "a path gets the sidecar and the format that a run gives it",
  needs("letterCase"),
  async () => {
    const dir = folder({
      "in/IMG_1.jpg": PHOTO,
      "in/img_1.xmp": xmpOf("Notice one"),
      "in/b.jpg": PHOTO,
      "in/B.jpg": PHOTO,
      "in/B.Xmp": xmpOf("Notice two"),
      "in/misnamed.jpg": await card(60, 40).png().toBuffer(),
    });
    const options = { metadata: "copyright" };
    const noticeIn = async (source) => {
      const [{ data }] = (await thumbnail(dir.path("in", source), options)).outputs;
      return /Notice \w+/.exec(data.toString("latin1"))?.[0];
    };
    const { files } = await dir.run("in", "out", "--metadata", "copyright");
    assert.equal(files.length, 4);
    for (const { source, outputs } of files) {
      const [{ data }] = (await thumbnail(dir.path("in", source), options)).outputs;
      assert.ok(data.equals(dir.read(`out/${outputs[0].path}`)), source);
    }
    const notices = await Promise.all(["IMG_1.jpg", "B.jpg", "b.jpg"].map(noticeIn));
    assert.deepEqual(notices, ["Notice one", "Notice two", undefined]);
    dir.write("in/B.JPG.xmp", xmpOf("Notice three"));
    assert.equal(await noticeIn("b.jpg"), "Notice three");
    assert.equal((await thumbnail(dir.read("in/misnamed.jpg"))).outputs[0].format, "png");
  },
);

test("it takes densities, and refuses to keep an SVG", async () => {
  const { outputs } = await thumbnail(PHOTO, { size: 90, density: [1, 2], format: "webp" });
  assert.deepEqual(
    outputs.map(({ width, density, mimeType }) => [width, density, mimeType]),
    [
      [90, 1, "image/webp"],
      [180, 2, "image/webp"],
    ],
  );
  await fails(thumbnail(PHOTO, { svg: "keep" }), "BAD_OPTION", /may hold a script/);
});

test("it takes a text watermark and a focal point, as the command does", async () => {
  const dir = folder({ "a.jpg": PHOTO });
  const flags = ["-s", 200, "--fit", "cover", "--position", "10%,20%", "--watermark-text", "Proof"];
  assert.equal((await dir.run("a.jpg", "b.jpg", ...flags)).code, 0);
  const options = { size: 200, fit: "cover", position: "10%,20%", watermarkText: "Proof" };
  assert.ok((await thumbnail(PHOTO, options)).outputs[0].data.equals(dir.read("b.jpg")));
});

test("finished streams give their memory back, so later ones need no temporary file", async (t) => {
  const padded = Buffer.concat([PHOTO, Buffer.alloc(30 << 20)]);
  t.after(() => mkdirSync(temporary));
  rmSync(temporary, { recursive: true });
  // Together these are more than the 128 MiB that streams may hold at once.
  for (let count = 0; count < 5; count++) await thumbnail(Readable.from([padded]));
  await fails(thumbnail(Readable.from([padded, padded])), "WRITE_FAILED", /temporary folder/);
});

test("timeout also limits the wait for a child process", async () => {
  const calls = Array.from({ length: 2 * availableParallelism() + 2 }, () =>
    thumbnail(Buffer.from(SLOW_SVG), { timeout: 1, size: 4000 }).catch((error) => error),
  );
  const errors = await Promise.all(calls);
  assert.deepEqual([...new Set(errors.map(({ code }) => code))], ["TIMEOUT"]);
  assert.ok(
    errors.some(({ message }) => /no process became free.* the timeout of 1 s/.test(message)),
  );
});

test("a worker thread leaves no process behind, however it ends", needs("ps"), async () => {
  const program = `
    const { parentPort, workerData } = require("node:worker_threads");
    import("${pathToFileURL(ROOT)}dist/bundle/index.js")
      .then(({ thumbnail }) => thumbnail(workerData))
      .then(({ outputs }) => parentPort.postMessage(outputs[0].format));`;
  // The list of children includes the ps that makes it.
  const before = childrenOf(process.pid);
  const worker = new Worker(program, { eval: true, workerData: fixture("imgs/hills.svg") });
  assert.deepEqual(await once(worker, "message"), ["png"]);
  await worker.terminate();
  assert.equal(childrenOf(process.pid).filter((pid) => !before.includes(pid)).length, 1);
});
