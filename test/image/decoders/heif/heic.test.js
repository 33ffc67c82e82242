import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import sharp from "sharp";
import {
  attach,
  auxC,
  clap,
  coded,
  exifItem,
  grid,
  heif,
  huge,
  icc,
  imir,
  irot,
  nclx,
  pasp,
  single,
  tiled,
  withProperties,
  xmpItem,
} from "../../../../fixtures/heif.js";
import { folder, SEEDED } from "../../../helpers/command.js";
import { FFMPEG, runWith } from "../../../helpers/ffmpeg.js";
import { decodeHere, inFolder } from "../../../helpers/heic.js";
import { assertCard, assertColour, CARD, card, look } from "../../../helpers/pictures.js";

const [RED, GREEN, BLUE, YELLOW] = CARD;
const PREVIEW = CARD.toReversed();
/** Runs with the embedded decoder into `out`, and checks that ffmpeg would give the same. */
async function bothWays(files, ...flags) {
  const dir = inFolder(files);
  const into = (output, ffmpeg) =>
    ffmpeg && runWith(ffmpeg, dir, "in", output, "-f", "png", ...flags);
  const [run, piped] = await Promise.all([into("out", "off"), into("piped", FFMPEG)]);
  if (piped) {
    assert.deepEqual(piped.outcomes, run.outcomes);
    assert.deepEqual(dir.tree("piped"), dir.tree("out"));
  }
  return { dir, run, out: (name) => dir.path(`out/${name}_thumb.png`) };
}

const metadataOf = async (image) => sharp(await image.jpeg().toBuffer()).metadata();
const withAlpha = (photo) => heif(photo, attach(single("alpha", auxC()), "auxl", photo));
const withPreview = (photo, preview = single("preview")) =>
  heif(photo, attach(preview, "thmb", photo));

test("every sampling, depth, range and matrix gives the card", async () => {
  const names = ["plain", "limited-709", "422-10", "444-12", "rgb", "reordered"];
  const files = Object.fromEntries(
    [...names, "grey", "grey-10"].map((name) => [name, heif(single(name))]),
  );
  for (const size of ["120", "20"]) {
    const { out } = await bothWays(files, "-s", size);
    const shape = size === "20" ? "20x13" : "120x80";
    for (const name of names) await assertCard(out(name), shape, { tolerance: 4 });
    const colours = CARD.map(([r, g, b]) => Array(3).fill(0.299 * r + 0.587 * g + 0.114 * b));
    for (const name of ["grey", "grey-10"])
      await assertCard(out(name), shape, { colours, tolerance: 3 });
  }
});

test("a profile comes before nclx, and nclx before the stream; HDR is tone-mapped", async () => {
  const profileOf = async (name) => (await metadataOf(card().withIccProfile(name))).icc;
  const p3 = nclx(12, 13, 6, true);
  const { run, out } = await bothWays({
    profile: heif(single("plain", icc(await profileOf("p3")))),
    nclx: heif(single("plain", p3)),
    onTiles: heif(grid(120, 80, 1, [single("plain", p3)])),
    both: heif(single("plain", p3, icc(await profileOf("srgb")))),
    full: heif(single("plain", nclx(1, 13, 6, false))),
    limited: heif(single("limited-709", nclx(1, 13, 1, true))),
    pq: heif(single("pq")),
    unknown: heif(single("plain", nclx(1, 13, 14, true))),
  });
  assert.equal(run.outcomes["unknown.heic"], "UNSUPPORTED");
  const red = async (name) => (await look(out(name))).at(0.25, 0.25);
  for (const name of ["profile", "nclx", "onTiles"])
    assertColour(await red(name), [217, 42, 41], 5, name);
  assertColour(await red("both"), RED);
  // Whichever of the two says that the range is full is believed.
  assertColour(await red("full"), RED, 4);
  assertColour(await red("limited"), [188, 66, 58]);
  const mapped = await red("pq");
  assert.ok(mapped[0] > 140 && mapped[0] < 206, `${mapped}`);
  assertColour(
    mapped,
    RED.map((level) => (level * mapped[0]) / RED[0]),
  );
});

test("rotation, mirroring and cropping apply in the order given", async () => {
  const cases = {
    left: [[irot(1)], "240x360", [GREEN, YELLOW, RED, BLUE]],
    half: [[irot(2)], "360x240", [YELLOW, BLUE, GREEN, RED]],
    right: [[irot(3)], "240x360", [BLUE, RED, YELLOW, GREEN]],
    flipped: [[imir(0)], "360x240", [BLUE, YELLOW, RED, GREEN]],
    mirrored: [[imir(1)], "360x240", [GREEN, RED, YELLOW, BLUE]],
    turnedFirst: [[irot(1), imir(1)], "240x360", [YELLOW, GREEN, BLUE, RED]],
    mirroredFirst: [[imir(1), irot(1)], "240x360", [RED, BLUE, GREEN, YELLOW]],
    cropped: [[clap(101, 201, 100.5, 0.5), irot(1)], "201x101", [GREEN, YELLOW, GREEN, YELLOW]],
    croppedLast: [[irot(1), clap(200, 100, 0, 100)], "200x100", [RED, BLUE, RED, BLUE]],
    wide: [[pasp(4, 3)], "480x240", CARD],
  };
  const files = Object.entries(cases).map(([name, [properties]]) => [
    name,
    heif(tiled(...properties)),
  ]);
  const { out } = await bothWays(Object.fromEntries(files), "-s", "500");
  for (const [name, [, size, colours]] of Object.entries(cases))
    await assertCard(out(name), size, { colours, tolerance: 40 });
});

test("shrinking the planes is close to a full decode, whatever other sizes are made", async () => {
  const sizes = [250, 90, 45, 21];
  const photo = { a: heif(tiled(irot(3))) };
  const { dir } = await bothWays(photo, "-s", sizes.join(), "--name", "{size}.{ext}");
  await dir.run("in", "full", "-f", "png", "-s", "360", "--decode", "full");
  await dir.run("in", "alone", "-f", "png", "-s", "90");
  assert.deepEqual(dir.read("alone/a_thumb.png"), dir.read("out/90.png"));
  for (const size of sizes) {
    const { data, info } = await sharp(dir.read(`out/${size}.png`))
      .raw()
      .toBuffer({ resolveWithObject: true });
    const full = await sharp(dir.read("full/a_thumb.png"))
      .resize(info.width, info.height, { fit: "fill" })
      .raw()
      .toBuffer();
    const error = data.reduce((sum, value, at) => sum + (value - full[at]) ** 2, 0) / data.length;
    const psnr = 10 * Math.log10(255 ** 2 / error);
    assert.ok(psnr > 38, `${psnr} dB at ${size}`);
  }
});

test("only an item that is called alpha is alpha", async () => {
  const photo = single("plain");
  const matte = attach(
    single("alpha", auxC("urn:com:apple:photo:2020:aux:hdrgainmap")),
    "auxl",
    photo,
  );
  const premultiplied = single("plain");
  const mask = attach(single("alpha", auxC()), "auxl", premultiplied);
  premultiplied.references = { prem: [mask] };
  const { out } = await bothWays(
    {
      alpha: withAlpha(photo),
      grey: withAlpha(single("grey")),
      matte: heif(photo, matte),
      prem: heif(premultiplied, mask),
    },
    "-s",
    "60",
  );
  await assertCard(out("alpha"), "60x40", {
    colours: [
      [...RED, 255],
      [...GREEN, 255],
      [...BLUE, 128],
    ],
  });
  for (const name of ["alpha", "grey"]) assert.equal((await look(out(name))).at(0.75, 0.75)[3], 0);
  await assertCard(out("matte"), "60x40", { colours: CARD.map((colour) => [...colour, 255]) });
  assertColour((await look(out("prem"))).at(0.25, 0.75), [100, 160, 255, 128], 8);
});

test("masks on a grid's tiles are kept, and a tile without one is opaque", async () => {
  const tiles = [single("plain"), single("plain")];
  const masks = tiles.map((tile) => attach(single("alpha", auxC()), "auxl", tile));
  const photo = grid(240, 80, 2, tiles);
  const { out } = await bothWays({ both: heif(photo, ...masks), one: heif(photo, masks[1]) });
  const lowerRow = async (name) => {
    const { at } = await look(out(name));
    return [1, 3, 5, 7].map((eighths) => at(eighths / 8, 0.75)[3]);
  };
  assertColour(await lowerRow("both"), [128, 0, 128, 0], 2);
  assertColour(await lowerRow("one"), [255, 255, 128, 0], 2);
});

test("a preview is used only when asked for, large enough, and shaped and turned like the photo", async () => {
  const [damaged] = coded("preview");
  damaged.data.fill(0, 20);
  const files = {
    same: withPreview(tiled()),
    turned: withPreview(tiled(irot(2)), single("preview", irot(2))),
    unturned: withPreview(tiled(irot(2))),
    square: withPreview(tiled(clap(240, 240))),
    damaged: withPreview(tiled(), damaged),
  };
  const { dir, run, out } = await bothWays(files, "-s", "120", "--decode", "preview");
  const [tolerance, size] = [40, "120x80"];
  await assertCard(out("same"), size, { colours: PREVIEW });
  await assertCard(out("turned"), size);
  await assertCard(out("unturned"), size, { colours: CARD.toReversed(), tolerance });
  await assertCard(out("square"), "120x120", { tolerance });
  await assertCard(out("damaged"), size, { tolerance });
  assert.equal(run.files.find(({ source }) => source === "same.heic").width, 360);

  await dir.run("in", "larger", "-s", "123", "--decode", "preview");
  await assertCard(dir.path("larger/same_thumb.jpg"), "123x82", { tolerance });
  await dir.run("in", "default", "-s", "120");
  await assertCard(dir.path("default/same_thumb.jpg"), size, { tolerance });
});

test("with a preview, the photo's own bytes are not read", async () => {
  const photo = tiled();
  const padding = { type: "uri ", data: Buffer.alloc(70_000, 1) };
  const dir = inFolder({ a: heif(photo, padding, attach(single("preview"), "thmb", photo)) });
  const bytesRead = async (decode) =>
    (await decodeHere(dir.path("in/a.heic"), decode)).ranges
      .slice(1)
      .reduce((sum, [, length]) => sum + length, 0);
  assert.ok((await bytesRead("preview")) < 1000);
  assert.ok((await bytesRead("reduced")) > 20_000);
});

test("the photo's EXIF and XMP are read, but not a matte's, and EXIF does not turn it again", async () => {
  const tags = { IFD0: { Copyright: "Jo" }, IFD2: { DateTimeOriginal: "2024:06:15 10:20:30" } };
  const { exif } = await metadataOf(card().withExif(tags).withMetadata({ orientation: 6 }));
  const xmp = (text) =>
    xmpItem(
      `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><rdf:Alt><rdf:li>${text}</rdf:li></rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>`,
    );
  const [photo, matte] = [single("plain"), single("alpha")];
  const items = [
    matte,
    attach(xmp("matte"), "cdsc", matte),
    attach(xmp("harbour"), "cdsc", photo),
    attach(exifItem(exif), "cdsc", photo),
  ];
  const dir = inFolder({ a: heif(photo, ...items) });
  const { files } = await dir.run("in", "out", "--metadata", "all");
  assert.equal(files[0].taken, "2024-06-15T10:20:30");
  await assertCard(dir.path("out/a_thumb.jpg"), "120x80");
  const kept = await sharp(dir.read("out/a_thumb.jpg")).metadata();
  assert.equal(kept.orientation ?? 1, 1);
  assert.ok(kept.exif.includes("Jo") && kept.xmp.includes("harbour"));
});

test("cut, zeroed and incomplete files fail with their cause, and spoil no other", async () => {
  const whole = heif(tiled());
  const zeroed = (from, to) => Buffer.from(whole).fill(0, from, to);
  const tiles = coded("tiles", 128, 128);
  const twice = { ...tiles[0], data: Buffer.concat([tiles[0].data, tiles[1].data]) };
  const [upper, lower] = coded("two-slices", 256, 256);
  const sliced = { ...upper, data: Buffer.concat([upper.data, lower.data]) };
  const failing = {
    lostSlice: [heif(grid(512, 256, 2, [sliced, upper])), "CORRUPT"],
    cut: [whole.subarray(0, whole.length / 2), "TRUNCATED"],
    cutByOne: [whole.subarray(0, -1), "TRUNCATED"],
    cutInHeader: [whole.subarray(0, 200), "TRUNCATED"],
    zeroTail: [zeroed(whole.length >> 1), "CORRUPT"],
    zeroEnd: [zeroed(whole.length - 8), "CORRUPT"],
    hole: [zeroed(2000, 2512), "CORRUPT"],
    noHeader: [zeroed(24), "CORRUPT"],
    fewTiles: [heif(grid(360, 240, 3, tiles.slice(0, 3))), "CORRUPT"],
    wrongSize: [heif(coded("plain", 4000, 3000)[0]), "CORRUPT"],
    twoInOne: [heif(grid(360, 240, 3, [twice, ...tiles.slice(1)])), "CORRUPT"],
    vvc: [heif({ ...single("plain"), type: "vvc1" }), "UNSUPPORTED"],
  };
  const files = Object.fromEntries(Object.entries(failing).map(([name, [bytes]]) => [name, bytes]));
  const padded = Buffer.concat([whole, Buffer.alloc(5000)]);
  const { run, out } = await bothWays({ ...files, padded, sliced: heif(sliced) }, "-s", "120");
  for (const [name, [, code]] of Object.entries(failing))
    assert.equal(run.outcomes[`${name}.heic`], code, name);
  await assertCard(out("sliced"), "120x120");
  await assertCard(out("padded"), "120x80", { tolerance: 40 });
});

test("a mutated header gives a picture or one of our errors", async () => {
  const photo = withProperties(
    grid(100, 70, 1, [single("plain")]),
    clap(90, 60),
    irot(1),
    nclx(1, 13, 6, true),
  );
  const extras = [
    attach(single("alpha", auxC()), "auxl", photo),
    attach(single("preview"), "thmb", photo),
    exifItem("Exif\0\0"),
  ];
  const tiles = [single("plain"), single("plain")];
  const masked = heif(grid(240, 80, 2, tiles), attach(single("alpha", auxC()), "auxl", tiles[1]));
  const bases = [heif(photo, ...extras), withPreview(single("422-10")), masked];
  const dir = folder();
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(0, 1, 127, 128, 255), fc.nat(255)));
  const seen = new Set();
  const property = fc.asyncProperty(
    fc.constantFrom(...bases),
    fc.array(edit, { minLength: 1, maxLength: 4 }),
    async (base, edits) => {
      const bytes = Buffer.from(base);
      for (const [at, value] of edits) bytes[at % base.indexOf("mdat")] = value;
      dir.write("a.heic", bytes);
      const outcome = await decodeHere(dir.path("a.heic"), "preview").then(
        () => "done",
        (error) => (error.name === "ThumbsError" ? error.code : Promise.reject(error)),
      );
      seen.add(outcome);
    },
  );
  await fc.assert(property, SEEDED);
  for (const outcome of ["done", "CORRUPT", "TRUNCATED"]) assert.ok(seen.has(outcome), outcome);
});

test("a huge grid is never held whole, even with odd sides", async () => {
  const dir = inFolder({ a: heif(huge(32, 24, clap(16381, 12285))) });
  const before = process.resourceUsage().maxRSS;
  const { pixels } = await decodeHere(dir.path("in/a.heic"), "reduced", FFMPEG);
  // Its planes alone are 300 MB.
  assert.ok(process.resourceUsage().maxRSS - before < 150_000);
  await assertCard(await sharp(pixels.data, { raw: pixels }).png().toBuffer(), "60x45");
});

test("a picture that is derived from another goes through ImageMagick, with its colour", async () => {
  const original = single("plain");
  const derived = { type: "iden", data: Buffer.alloc(0), references: { dimg: [original] } };
  const [, size] = original.properties;
  const dir = inFolder({
    a: heif({ ...derived, properties: [size, nclx(12, 13, 6, true), irot(1)] }),
  });
  await dir.run("in", "out", "-f", "png");
  const picture = await look(dir.path("out/a_thumb.png"));
  assert.equal(picture.size, "80x120");
  assertColour(picture.at(0.25, 0.75), [217, 42, 41]);
});
