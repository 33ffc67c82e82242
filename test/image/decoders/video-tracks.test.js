// Clips whose poster is not simply the first frame of the first track.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { folder } from "../../helpers/command.js";
import { FFMPEG, needsFfmpeg } from "../../helpers/ffmpeg.js";
import { assertCard, assertColour, CARD, look, png } from "../../helpers/pictures.js";

const studio = folder({
  "card.png": await png(120, 80),
  "detailed.png": await png(240, 160, { texture: 60 }),
});
const STILL = "-loop 1 -r 10 -t 1 -i card.png";

function clip(name, flags, input = STILL) {
  execFileSync(FFMPEG, `-v error -y ${input} ${flags} ${name}`.split(" "), {
    cwd: studio.root,
    timeout: 60_000,
  });
  return studio.read(name);
}

async function posters(files, ...flags) {
  const dir = folder();
  for (const [name, bytes] of Object.entries(files)) dir.write(`in/${name}`, bytes);
  const run = await dir.run("in", "out", "--video", "--name", "{name}.{ext}", ...flags);
  return { run, out: (name) => dir.path("out", name.replace(/\w+$/, "jpg")) };
}

const encoders = FFMPEG ? `${execFileSync(FFMPEG, ["-hide_banner", "-encoders"])}` : "";
const needsEncoder = (name) => ({
  skip: needsFfmpeg.skip || (!encoders.includes(` ${name} `) && `ffmpeg has no ${name}`),
});

/** Only the left half is opaque. The card's colours stay hidden under the right half. */
const LEFT_HALF = "format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=255*lt(X\\,W/2)";
const BACKGROUND = [0, 128, 255];
const ON_BACKGROUND = { colours: [CARD[0], BACKGROUND, CARD[2], BACKGROUND] };

async function assertCutOuts(clips) {
  const { out } = await posters(clips, "--background", "#0080ff");
  for (const name of Object.keys(clips)) await assertCard(out(name), "120x80", ON_BACKGROUND);
}

test("a transparent clip is laid on the background", needsFfmpeg, () =>
  assertCutOuts({
    "png.mov": clip("a.mov", `-frames:v 1 -vf ${LEFT_HALF} -c:v png`),
    "prores.mov": clip("a.mov", `-frames:v 1 -vf ${LEFT_HALF} -c:v prores_ks -profile:v 4444`),
    "fade.mkv": clip("a.mkv", `-vf ${LEFT_HALF},fade=in:d=0.3:alpha=1 -c:v ffv1 -pix_fmt yuva420p`),
  }),
);

test("so is a WebM sticker", needsEncoder("libvpx-vp9"), () => {
  const sticker = `-frames:v 2 -vf ${LEFT_HALF} -pix_fmt yuva420p -auto-alt-ref 0 -c:v`;
  return assertCutOuts({
    "vp8.webm": clip("a.webm", `${sticker} libvpx`),
    "vp9.webm": clip("a.webm", `${sticker} libvpx-vp9`),
  });
});

test("a recording that leaves its alpha at zero is opaque", needsFfmpeg, async () => {
  const screen = clip("a.avi", "-frames:v 2 -vf format=bgra,lut=a=0 -c:v rawvideo");
  await assertCard((await posters({ "a.avi": screen })).out("a.avi"), "120x80");
});

test("a short recording with no duration gets past its black opening", needsFfmpeg, async () => {
  const opening = "-vf drawbox=c=black:t=fill:enable=lt(t\\,0.25) -sc_threshold 1000000000";
  const recording = clip("a.mkv", `-t 0.8 ${opening} -c:v mpeg4 -q:v 1 -g 100 -live 1`);
  await assertCard((await posters({ "a.mkv": recording })).out("a.mkv"), "120x80");
});

test("the default track is taken, wherever it lies", needsFfmpeg, async () => {
  const twoTracks = (name) =>
    clip(
      name,
      "-map 0 -map 1 -c:v mpeg4 -q:v 1 -disposition:v:0 0 -disposition:v:1 default",
      `-f lavfi -t 1 -i smptebars=s=64x64 ${STILL}`,
    );
  const { out } = await posters({ "a.mkv": twoTracks("a.mkv"), "b.mp4": twoTracks("b.mp4") });
  for (const name of ["a.mkv", "b.mp4"]) await assertCard(out(name), "120x80");
});

test("HEVC that codes each field apart has its whole height", needsEncoder("libx265"), async () => {
  const fields = "-frames:v 2 -vf format=yuv420p,setfield=tff,separatefields,setsar=1";
  const { out } = await posters({
    "a.mp4": clip("a.mp4", `${fields} -c:v libx265 -x265-params interlace=tff:log-level=none`),
    "stretched.mkv": clip("b.mkv", "-c copy -aspect 3:2", "-i a.mp4"),
  });
  for (const name of ["a.mp4", "stretched.mkv"]) await assertCard(out(name), "120x80");
});

test("an MPEG file may start in the middle of a packet", needsFfmpeg, async () => {
  const cut = (name) => clip(name, "-r 25 -q:v 1 -g 3").subarray(1001);
  const { out } = await posters({ "a.mpg": cut("a.mpg"), "b.vob": cut("b.vob") });
  for (const name of ["a.mpg", "b.vob"]) await assertCard(out(name), "120x80");
});

test("a zeroed stretch of a WMV gives a later, sound frame, or fails", needsFfmpeg, async () => {
  const wmv = (gop) =>
    clip("a.wmv", `-c:v wmv2 -q:v 1 -g ${gop}`, "-loop 1 -r 10 -t 1 -i detailed.png");
  const zeroed = (bytes, start, length) => Buffer.from(bytes).fill(0, start, start + length);
  const sound = wmv(5);
  const { run, out } = await posters({
    "sound.wmv": sound,
    "sector.wmv": zeroed(sound, 1024, 512),
    "packet.wmv": zeroed(sound, 3072, 4096),
    "one-key-frame.wmv": zeroed(wmv(100), 1024, 512),
  });
  assert.equal(run.outcomes["one-key-frame.wmv"], "CORRUPT");
  const expected = await look(out("sound.wmv"));
  for (const name of ["sector.wmv", "packet.wmv"]) {
    const poster = await look(out(name));
    for (const y of [0.1, 0.3, 0.7, 0.9]) assertColour(poster.at(0.8, y), expected.at(0.8, y));
  }
});
