import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { utimesSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { isClip } from "../../../dist/src/image/decoders/table.js";
import { box } from "../../../fixtures/heif.js";
import { fixture, folder, until } from "../../helpers/command.js";
import {
  FFMPEG,
  needsFfmpeg,
  needsShell,
  runWith,
  standIn,
  started,
  stuck,
  untilAllHaveEnded,
} from "../../helpers/ffmpeg.js";
import { mutations } from "../../helpers/mutations.js";
import { assertCard, assertColour, CARD, look, png } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";

const [RED, GREEN, BLUE, YELLOW] = CARD;
const sliced = fixture("hevc/two-slices.hevc");
const studio = folder({
  "card.png": await png(120, 80),
  "pq.hevc": fixture("hevc/pq.hevc"),
  "half.hevc": sliced.subarray(0, sliced.lastIndexOf("\0\0\x01")),
});
const STILL = "-loop 1 -r 5 -t 2 -i card.png";

/** With encoders that every build of ffmpeg has. */
function clip(name, flags = "-c:v mpeg4 -q:v 1", input = STILL) {
  execFileSync(FFMPEG, `-v error -y ${input} ${flags} ${name}`.split(" "), {
    cwd: studio.root,
    timeout: 60_000,
  });
  return studio.read(name);
}

/** Sets the matrix of an MP4's first track, which is how phones say that they were held upright. */
function turned(mp4) {
  const bytes = Buffer.from(mp4);
  for (const [index, value] of [0, 1, 0, -1, 0].entries())
    bytes.writeInt32BE(value << 16, bytes.indexOf("tkhd") + 44 + 4 * index);
  return bytes;
}

async function posters(files, ...flags) {
  const dir = folder(
    Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`in/${name}`, bytes])),
  );
  const run = await dir.run("in", "out", "--video", "-f", "png", ...flags);
  const fileOf = (name) => run.files.find(({ source }) => source === name);
  return { dir, run, fileOf, out: (name) => dir.path("out", fileOf(name).outputs[0].path) };
}

const NOT_A_CLIP = Buffer.concat([box("ftyp", "isom\0\0\0\0"), box("mdat", "nothing")]);

test(
  "each container gives its first frame, upright, square-pixelled and in sRGB",
  needsFfmpeg,
  async () => {
    const mp4 = clip("a.mp4", "-c:v mpeg4 -q:v 1 -metadata creation_time=2024-06-15T10:20:30Z");
    const apple =
      "-movflags use_metadata_tags -metadata com.apple.quicktime.creationdate=2024-06-15T12:20:30+0200";
    const cards = {
      "a.mp4": mp4,
      "-b 100%.MOV": clip("b.mov", `-c:v png ${apple}`),
      "c.mkv": clip(
        "c.mkv",
        "-vf scale=out_color_matrix=bt709 -pix_fmt yuv422p10le -colorspace bt709 -c:v ffv1",
      ),
      "d.avi": clip("d.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj420p"),
      "really-avi.m4v": studio.read("d.avi"),
      "sound-first.mp4": clip(
        "e.mp4",
        "-map 1 -map 0 -c:v mpeg4 -q:v 1 -c:a aac",
        `${STILL} -f lavfi -t 2 -i sine`,
      ),
    };
    const { out, fileOf } = await posters({
      ...cards,
      "turned.mp4": turned(mp4),
      "wide.mp4": clip("wide.mp4", "-c:v mpeg4 -q:v 1 -vf setsar=2"),
      "hdr.mp4": clip("hdr.mp4", "-c copy", "-i pq.hevc"),
    });
    for (const name of Object.keys(cards)) await assertCard(out(name), "120x80");
    await assertCard(out("turned.mp4"), "80x120", { colours: [BLUE, RED, YELLOW, GREEN] });
    await assertCard(out("wide.mp4"), "240x80");
    const mapped = (await look(out("hdr.mp4"))).at(0.25, 0.25);
    assert.ok(mapped[0] > 140, `${mapped}`);
    assertColour(
      mapped,
      RED.map((level) => (level * mapped[0]) / RED[0]),
    );

    assert.equal(fileOf("a.mp4").isVideo, true);
    const dates = ["a.mp4", "-b 100%.MOV", "wide.mp4"].map((name) => fileOf(name).taken);
    assert.deepEqual(dates, ["2024-06-15T10:20:30Z", "2024-06-15T12:20:30+02:00", undefined]);
  },
);

test("a name is never taken for one of ffmpeg's protocols", {
  skip: needsFfmpeg.skip || needs("anyCharacter").skip,
}, async () => {
  const { out } = await posters({ "-b: 100%.MOV": clip("b.mov", "-frames:v 1 -c:v png") });
  await assertCard(out("-b: 100%.MOV"), "120x80");
});

test("a black opening is passed over, unless the whole clip is black", needsFfmpeg, async () => {
  const opening = (seconds) =>
    `-vf drawbox=c=black:t=fill:enable=lt(t\\,${seconds}) -c:v mpeg4 -q:v 1 -sc_threshold 1000000000`;
  const { out } = await posters({
    "one-key-frame.mp4": clip("a.mp4", `${opening(1)} -g 100`),
    "many.mkv": clip("b.mkv", `${opening(1)} -g 2`),
    "no-duration.mkv": clip("c.mkv", `${opening(0.5)} -live 1`),
    "black.mp4": clip("d.mp4", opening(9)),
  });
  for (const name of ["one-key-frame.mp4", "many.mkv", "no-duration.mkv"])
    await assertCard(out(name), "120x80");
  await assertCard(out("black.mp4"), "120x80", { colours: Array(4).fill([0, 0, 0]) });
});

test("a clip that gives no frame fails with its cause", needsFfmpeg, async () => {
  const indexFirst = clip("a.mp4", "-c:v mpeg4 -q:v 1 -movflags faststart");
  const avi = clip("b.avi").toString("latin1");
  const { run } = await posters(
    {
      "no-index.mp4": clip("b.mp4").subarray(0, 1000),
      "half-a-frame.mp4": indexFirst.subarray(0, indexFirst.indexOf("mdat") + 400),
      "lost-slice.mp4": clip("e.mp4", "-c copy", "-i half.hevc"),
      "sound.mp4": clip("c.mp4", "-c:a aac", "-f lavfi -t 1 -i sine"),
      "codec.avi": Buffer.from(avi.replaceAll("FMP4", "ZZZ9"), "latin1"),
      "large.mp4": clip("d.mp4", "-vf scale=640:480 -c:v mpeg4"),
    },
    "--max-pixels",
    "100000",
  );
  assert.deepEqual(run.outcomes, {
    "no-index.mp4": "TRUNCATED",
    "half-a-frame.mp4": "TRUNCATED",
    "lost-slice.mp4": "CORRUPT",
    "sound.mp4": "NOT_AN_IMAGE",
    "codec.avi": "UNSUPPORTED",
    "large.mp4": "TOO_MANY_PIXELS",
  });
});

test("no file makes ffmpeg read another file or a URL", needsFfmpeg, async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${++requests}`)).listen(
    0,
    "127.0.0.1",
  );
  t.after(() => server.close());
  await once(server, "listening");
  const playlist = (target) =>
    `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${target}\n#EXT-X-ENDLIST\n`;
  const url = `http://127.0.0.1:${server.address().port}/a.ts`;
  const { run } = await posters({
    "other.bin": clip("other.ts", "-c:v mpeg2video"),
    "local.mp4": playlist("other.bin"),
    "remote.mp4": playlist(url),
    "list.mkv": "ffconcat version 1.0\nfile other.bin\n",
    // This passes our own test of what is a clip, and ffmpeg would take it for a manifest.
    "disguised.mp4": `<!--free--><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>${url}</BaseURL><Period duration="PT1S"><AdaptationSet contentType="video"><Representation id="1" mimeType="video/mp4"><BaseURL>${url}</BaseURL></Representation></AdaptationSet></Period></MPD>`,
  });
  assert.equal(run.summary.failed, 4);
  assert.equal(run.summary.done, 0);
  assert.equal(requests, 0);
  assert.match(
    run.files.find(({ source }) => source === "disguised.mp4").error.message,
    /truncated|ffmpeg/,
  );
});

test(
  "clips that differ in a few bytes share no poster, now or after an edit",
  needsFfmpeg,
  async () => {
    // The frame lies between two long boxes, so most of each file is the same.
    const filler = box("free", Buffer.alloc(1 << 20));
    const raw = (filter) =>
      Buffer.concat([
        clip("a.mov", `-frames:v 1 -vf ${filter} -moov_size 200000 -c:v rawvideo -pix_fmt rgb24`),
        filler,
      ]);
    const [plain, flipped] = [raw("null"), raw("vflip")];
    const { dir } = await posters({ "a.mov": plain });
    const rerun = async () => (await dir.run("in", "out", "--video", "-f", "png")).outcomes;
    dir.write("in/a.mov", flipped);
    dir.write("in/b.mov", flipped);
    for (const name of ["a", "b"]) utimesSync(dir.path(`in/${name}.mov`), 1e9, 1e9);
    assert.deepEqual(await rerun(), { "a.mov": "done", "b.mov": "done" });
    for (const name of ["a", "b"])
      await assertCard(dir.path(`out/${name}_thumb.png`), "120x80", {
        colours: [BLUE, YELLOW, RED, GREEN],
      });
    assert.deepEqual(await rerun(), { "a.mov": "fresh", "b.mov": "fresh" });
  },
);

const MPEG2 = "-r 25 -c:v mpeg2video -q:v 1";
let older;
function olderKinds() {
  older ??= {
    "a.m2ts": clip("a.m2ts", MPEG2),
    "b.MPG": clip("b.mpg", "-r 25 -q:v 1"),
    "c.wmv": clip("c.wmv", "-c:v wmv2 -q:v 1"),
    "d.3gp": clip("d.3gp"),
    "e.3g2": clip("e.3g2"),
    "f.flv": clip("f.flv", "-c:v flv -q:v 1"),
    "g.vob": clip("g.vob", MPEG2),
    "h.mpeg": clip("h.m2v", MPEG2),
  };
  return older;
}

test(
  "older containers are read, under any clip's name and from any packet",
  needsFfmpeg,
  async () => {
    const stream = clip("i.ts", `${MPEG2} -g 3`);
    const clips = { ...olderKinds(), "stream.mp4": stream, "cut.m2t": stream.subarray(1001) };
    const { out } = await posters({ ...clips, "windows.avi": clips["c.wmv"] });
    for (const name of [...Object.keys(clips), "windows.avi"])
      await assertCard(out(name), "120x80");

    for (const bytes of [stream, clips["cut.m2t"], clips["a.m2ts"], clips["g.vob"]])
      assert.ok(isClip(bytes.subarray(0, 1024)));
    const table = `Gq${"p".repeat(185)}\n`.repeat(9);
    for (const text of [table, "let free = 1;", "module example.com/a\n", ""])
      assert.ok(!isClip(Buffer.from(text)), text);
  },
);

test("changed bytes in older containers give a poster or a cause", needsFfmpeg, async () => {
  const { run } = await posters(mutations(olderKinds(), 2));
  assert.equal(run.files.length, 16);
  for (const { error } of run.files)
    assert.match(
      error?.code ?? "done",
      /^(done|CORRUPT|TRUNCATED|NOT_AN_IMAGE|UNSUPPORTED|TOO_MANY_PIXELS)$/,
    );
});

test("a white or flat opening is passed over, with its fade", needsFfmpeg, async () => {
  const fade = (colour, more = "") => `-r 25 -q:v 1 -vf fade=in:d=0.8:c=${colour}${more}`;
  const { out } = await posters({
    "white.mpg": clip("a.mpg", `${fade("white")} -g 100 -sc_threshold 1000000000`),
    "blue.mp4": clip("b.mp4", `${fade("blue")} -c:v mpeg4`),
    "barred.mp4": clip("c.mp4", `${fade("white", ",pad=160:80:20")} -c:v mpeg4`),
    "upright.mp4": clip("d.mp4", `${fade("white", ",pad=380:80:130")} -c:v mpeg4`),
    "wide.mp4": clip("e.mp4", `${fade("white", ",pad=120:240:0:80")} -c:v mpeg4`),
  });
  assertColour((await look(out("upright.mp4"))).at(0.42, 0.25), RED);
  assertColour((await look(out("wide.mp4"))).at(0.25, 0.42), RED);
  for (const name of ["white.mpg", "blue.mp4"]) await assertCard(out(name), "120x80");
  await assertCard(out("barred.mp4"), "160x80");
});

test("an interlaced frame shows one field, also on its side", needsFfmpeg, async () => {
  const fields = `-filter_complex format=yuv420p,split[a][b];[b]hflip[c];[a][c]framepack=frameseq,interlace=lowpass=0 -flags +ildct+ilme -q:v 1`;
  const mp4 = clip("a.mp4", `${fields} -c:v mpeg2video`);
  // Only its container says that it has fields.
  const mov = clip("b.mov", `${fields} -flags 0 -c:v mjpeg -field_order tt`);
  const clips = { "a.mp4": mp4, "b.mov": mov, "turned.mp4": turned(mp4) };
  const { out } = await posters(clips, "-s", "60");
  for (const name of ["a.mp4", "b.mov"]) await assertCard(out(name), "60x40");
  // Turned this way, the even columns are those of the second field.
  await assertCard(out("turned.mp4"), "40x60", { colours: [YELLOW, GREEN, BLUE, RED] });
});

test("a clip's date is local wherever the file says enough", needsFfmpeg, async () => {
  const utc = "-frames:v 1 -metadata creation_time=2024-06-15T23:30:00Z";
  const tagged = (name, tag) => clip(name, `${utc} -c:v mpeg4 -metadata ${tag}`);
  const samsung = (zone) =>
    tagged("a.mp4", `com.samsung.android.utc_offset=${zone} -movflags use_metadata_tags`);
  const xmp = (properties) =>
    `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description ${properties}/></rdf:RDF>`;
  const withXmp = (properties) =>
    Buffer.concat([
      tagged("b.mp4", "title=x"),
      box("uuid", Buffer.from("be7acfcb97a942e89c71999491e3afac", "hex"), xmp(properties)),
    ]);
  // A camera's IDIT chunk, in the place of some of the padding.
  const avi = Buffer.from(clip("c.avi"));
  const padding = avi.indexOf("JUNK");
  avi.write("JUNK", padding + 34);
  avi.writeUInt32LE(avi.readUInt32LE(padding + 4) - 34, padding + 38);
  avi.write("IDIT\x1a\0\0\0SAT AUG 15 14:05:09 2009\n\0", padding, "latin1");
  const clips = {
    "east.mp4": [samsung("+0900"), "2024-06-16T08:30:00+09:00"],
    "west.mp4": [samsung("-0330"), "2024-06-15T20:00:00-03:30"],
    "london.mp4": [samsung("+0000"), "2024-06-15T23:30:00+00:00"],
    "exported.m4v": [tagged("d.m4v", "date=2019-03-02T10:11:12+0100"), "2019-03-02T10:11:12+01:00"],
    "year.mp4": [tagged("e.mp4", "date=2019"), "2024-06-15T23:30:00Z"],
    "recorded.mkv": [tagged("f.mkv", "DATE_RECORDED=2011-01-02T03:04:05"), "2011-01-02T03:04:05"],
    "hours.mkv": [
      tagged("f.mkv", "DATE_RECORDED=2011-01-02T03:04:05+02"),
      "2011-01-02T03:04:05+02:00",
    ],
    "flash.flv": [
      clip("i.flv", "-metadata creationdate=2011-01-02T03:04:05"),
      "2011-01-02T03:04:05",
    ],
    "user-data.mp4": [
      withDateBox(clip("j.mp4", `${utc} -c:v mpeg4`), "2018-01-02T21:04:05-0500"),
      "2018-01-02T21:04:05-05:00",
    ],
    "windows.wmv": [clip("g.wmv", utc), "2024-06-15T23:30:00Z"],
    "unset.wmv": [clip("h.wmv"), undefined],
    "camera.avi": [avi, "2009-08-15T14:05:09"],
    "edited.mp4": [
      withXmp('exif:DateTimeOriginal="2016-03-25T11:46:00" dc:description="Boats"'),
      "2016-03-25T11:46:00",
    ],
    "unset.mp4": [withXmp('xmp:CreateDate="1904-01-01T00:00:00Z"'), "2024-06-15T23:30:00Z"],
    "camcorder.mp4": [camcorderClip(), "2012-07-08T19:20:21+02:00"],
  };
  const { fileOf } = await posters(
    Object.fromEntries(Object.entries(clips).map(([name, [bytes]]) => [name, bytes])),
  );
  for (const [name, [, taken]] of Object.entries(clips))
    assert.equal(fileOf(name).taken, taken, name);
  assert.equal(fileOf("edited.mp4").caption, "Boats");
});

/** Adds to `moov/udta`, which ffmpeg writes last. */
function withDateBox(mp4, text) {
  const bytes = Buffer.concat([mp4, box("date", text)]);
  for (const start of ["moov", "udta"].map((type) => mp4.lastIndexOf(type) - 4))
    bytes.writeUInt32BE(bytes.length - start, start);
  return bytes;
}

/** A camcorder's clock, as a message before the first slice. It is HEVC, which needs no encoder here. */
function camcorderClip() {
  const stream = fixture("hevc/pq.hevc");
  const slice = stream.lastIndexOf("\0\0\x01");
  const message = "17ee8c60f84d11d98cd60800200c9a66 4d44504d 02 1804201207 1908192021";
  const unit = Buffer.from(`000001 4e01 05 1f ${message} 80`.replaceAll(" ", ""), "hex");
  studio.write(
    "dated.hevc",
    Buffer.concat([stream.subarray(0, slice), unit, stream.subarray(slice)]),
  );
  return clip("dated.mp4", "-c copy", "-i dated.hevc");
}

test("without ffmpeg --video is refused, and without --video a misnamed clip is", async () => {
  const dir = folder({ "in/a.mp4": NOT_A_CLIP, "in/b.jpg": NOT_A_CLIP });
  const refused = await dir.start(["in", "out", "--video"], {
    env: { THUMBS_FFMPEG: "", PATH: "" },
  }).ended;
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /install ffmpeg/);
  assert.deepEqual((await dir.run("in", "out")).outcomes, { "b.jpg": "NOT_AN_IMAGE" });
});

test("a timeout or a kill leaves no ffmpeg behind", needsShell, async () => {
  const dir = folder({ "in/a.mp4": NOT_A_CLIP });
  const { outcomes } = await runWith(stuck(dir), dir, "in", "out", "--video", "--timeout", "1");
  assert.deepEqual(outcomes, { "a.mp4": "TIMEOUT" });
  assert.equal(started(dir).length, 2);
  await untilAllHaveEnded(dir);

  const run = dir.start(["in", "out", "--video"], { env: { THUMBS_FFMPEG: stuck(dir) } });
  await until(() => started(dir).length === 4);
  run.child.kill("SIGKILL");
  await untilAllHaveEnded(dir);
});

test("an ffmpeg that does not run is blamed, and not the clip", needsShell, async () => {
  const dir = folder({ "in/a.mp4": NOT_A_CLIP });
  const ffmpeg = standIn(dir, "echo Unrecognized option >&2; exit 1");
  const [{ error }] = (await runWith(ffmpeg, dir, "in", "out", "--video")).files;
  assert.equal(error.code, "UNSUPPORTED");
  assert.match(error.message, /ffmpeg is too old .*Unrecognized option/);
});
