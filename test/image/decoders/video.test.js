import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { utimesSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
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
import { assertCard, assertColour, CARD, look, png } from "../../helpers/pictures.js";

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
  execFileSync(FFMPEG, `-v error -y ${input} ${flags} ${name}`.split(" "), { cwd: studio.root });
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
      "-b: 100%.MOV": clip("b.mov", `-c:v png ${apple}`),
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
    const dates = ["a.mp4", "-b: 100%.MOV", "wide.mp4"].map((name) => fileOf(name).taken);
    assert.deepEqual(dates, ["2024-06-15T10:20:30Z", "2024-06-15T12:20:30+02:00", undefined]);
  },
);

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
    "other.ts": clip("other.ts", "-c:v mpeg2video"),
    "local.mp4": playlist("other.ts"),
    "remote.mp4": playlist(url),
    "list.mkv": "ffconcat version 1.0\nfile other.ts\n",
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

test("a clip is known again by parts of it, among them its index", needsFfmpeg, async () => {
  const filler = box("free", Buffer.alloc(4 << 20));
  const bytes = Buffer.concat([clip("a.mp4"), filler]);
  const { dir } = await posters({ "a.mp4": bytes });
  const after = async (content, seconds) => {
    dir.write("in/a.mp4", content);
    utimesSync(dir.path("in/a.mp4"), seconds, seconds);
    return (await dir.run("in", "out", "--video", "-f", "png")).outcomes["a.mp4"];
  };
  assert.equal(await after(Buffer.from(bytes).fill(1, 200_000, 200_100), 1e9), "fresh");
  assert.equal(await after(turned(bytes), 1.1e9), "done");
});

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
