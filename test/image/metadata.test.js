import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { brotliCompressSync } from "node:zlib";
import { thumbs } from "batch-thumbs";
import readExif from "exif-reader";
import fc from "fast-check";
import sharp from "sharp";
import { TAG } from "../../dist/src/image/containers/tiff.js";
import { detailsOf } from "../../dist/src/image/metadata/details.js";
import { metadataOfBoxes, metadataOfGif } from "../../dist/src/image/metadata/extract.js";
import { withMetadata } from "../../dist/src/image/metadata/keep.js";
import { bytesField, exifBlock, mutations, withSegment } from "../../fixtures/blocks.js";
import { cardSamples, pngFile } from "../../fixtures/containers.js";
import { folder, SEEDED } from "../helpers/command.js";
import { assertCard, CARD, card, jpeg, png } from "../helpers/pictures.js";

const NOTICE = "© 2024 José Müller (CC BY 4.0)";
const AUTHOR = "山田太郎";
const CAPTION = 'Ink & "Paper" <b>\nsecond line';
const FORMATS = ["jpeg", "png", "webp", "avif", "gif"];
const [ORIGINAL, DIGITISED, OFFSET, SERIAL, LENS] = [0x9003, 0x9004, 0x9011, 0xa431, 0xa434];
const noExiftool = spawnSync("exiftool", ["-ver"]).error && "exiftool is not installed";

const xmpOf = (properties, attributes = "") =>
  `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
  xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:xap="http://ns.adobe.com/xap/1.0/"
  ${attributes}>${properties}</rdf:Description></rdf:RDF></x:xmpmeta>`;
const alt = (name, text) =>
  `<${name}><rdf:Alt><rdf:li xml:lang="de">anders</rdf:li><rdf:li xml:lang="x-default">${text}</rdf:li></rdf:Alt></${name}>`;
const iptcOf = (datasets, encoding) =>
  Buffer.concat(
    Object.entries(datasets).flatMap(([number, text]) => {
      const value = Buffer.from(text, encoding);
      return [Buffer.of(0x1c, 2, number, value.length >> 8, value.length), value];
    }),
  );
const resource = (id, data) =>
  Buffer.concat([
    Buffer.from("8BIM"),
    Buffer.of(4, id, 0, 0, 0, 0, data.length >> 8, data.length),
    data,
    Buffer.alloc(data.length % 2),
  ]);

/** Every text with SECRET in it is a place or a serial number, and every PREVIEW a picture. */
const BLOCKS = {
  exif: exifBlock(
    {
      [TAG.make]: "Box",
      [TAG.orientation]: 6,
      [TAG.copyright]: NOTICE,
      [TAG.gps]: { 18: "SECRET datum" },
      [TAG.exif]: {
        [ORIGINAL]: "2024:06:15 23:30:00",
        [OFFSET]: "-07:00",
        [SERIAL]: "SECRET body",
        [LENS]: "50mm",
        [TAG.colourSpace]: 65535,
        [TAG.makerNote]: bytesField(Buffer.from("PREVIEW in a note")),
      },
    },
    false,
  ),
  xmp: Buffer.from(
    xmpOf(
      `<xmpMM:DerivedFrom a:b="c"/><crs:Look><rdf:Description crs:Name="x"/></crs:Look>
      ${alt("dc:description", "Ink &amp; &quot;Paper&quot; &lt;b>&#xA;second line")}
      <xap:Thumbnails><rdf:Alt><rdf:li>PREVIEW</rdf:li></rdf:Alt></xap:Thumbnails>
      <own:Data xmlns:own="urn:own">${"PREVIEW/".repeat(50)}</own:Data>`,
      'tiff:Orientation="6" photoshop:City="SECRET city"',
    ),
  ),
  iptc: Buffer.concat([
    resource(12, Buffer.from("PREVIEW")),
    resource(4, iptcOf({ 25: "wedding", 80: AUTHOR, 101: "SECRET land", 202: "PREVIEW" })),
  ]),
};

const tagged = async (format, metadata, picture = BLOCKS, job = {}, image = card()) =>
  withMetadata(await image.toFormat(format).toBuffer(), { format, metadata }, picture, job);

test("the capture time is the camera's, however it is written", () => {
  const inUtc = Buffer.from(xmpOf("", 'xap:CreateDate="2024-01-02T03:04:05Z"'));
  const inExif = (photo) => ({ exif: exifBlock({ [TAG.exif]: photo }) });
  for (const [picture, expected] of [
    [BLOCKS, "2024-06-15T23:30:00-07:00"],
    [inExif({ [ORIGINAL]: "2024:03:31 02:30:00", [OFFSET]: "   :  " }), "2024-03-31T02:30:00"],
    [inExif({ [ORIGINAL]: "2024-06-15 10:00:00" }), "2024-06-15T10:00:00"],
    [inExif({ [ORIGINAL]: "0000:00:00 00:00:00" }), undefined],
    [inExif({ [ORIGINAL]: "2023:02:30 10:00:00" }), undefined],
    [
      inExif({ [ORIGINAL]: "    :  :  ", [DIGITISED]: "2001:02:03 04:05:06" }),
      "2001-02-03T04:05:06",
    ],
    [{ exif: exifBlock({ 306: "2024:06:15 10:00:00" }) }, undefined],
    [
      { xmp: Buffer.from(xmpOf("", 'xap:CreateDate="2020-01-02T03:04:05.67Z"')) },
      "2020-01-02T03:04:05Z",
    ],
    [inExif({ [ORIGINAL]: "2024:01:02 03:04:05", [OFFSET]: "Z" }), "2024-01-02T03:04:05+00:00"],
    [{ ...inExif({ [ORIGINAL]: "2024:01:02 03:04:05" }), xmp: inUtc }, "2024-01-02T03:04:05+00:00"],
    [{ xmp: inUtc, details: { taken: "2024-01-01T20:04:05-07:00" } }, "2024-01-01T20:04:05-07:00"],
    [{ iptc: iptcOf({ 55: "19990807", 60: "181920+0530" }) }, "1999-08-07T18:19:20+05:30"],
    [{ iptc: iptcOf({ 55: "19990807" }) }, "1999-08-07"],
  ])
    assert.equal(detailsOf(picture, {}).taken, expected);
});

test("a sidecar comes first, and a camera's filler is no caption", async () => {
  const sidecar = xmpOf(
    alt("dc:description", "Retold") + alt("dc:rights", "Mine"),
    'photoshop:DateCreated="2024-06-16T08:30:00"',
  );
  assert.deepEqual(detailsOf(BLOCKS, { sidecar }), {
    taken: "2024-06-16T08:30:00",
    caption: "Retold",
  });
  for (const metadata of ["copyright", "details", "all"]) {
    const { exif } = await sharp(await tagged("jpeg", metadata, BLOCKS, { sidecar })).metadata();
    assert.equal(readExif(exif).Image.Copyright, "Mine", metadata);
  }
  const captionOf = (text) =>
    detailsOf({ exif: exifBlock({ [TAG.description]: text }) }, {}).caption;
  assert.deepEqual(
    ["OLYMPUS DIGITAL CAMERA  ", "SONY DSC", "DCIM\\100GOPRO", "   ", "SUNSET"].map(captionOf),
    [undefined, undefined, undefined, undefined, "SUNSET"],
  );
  assert.equal(detailsOf(BLOCKS, {}).caption, CAPTION);
  const inWindows1252 = { iptc: iptcOf({ 120: "Jos\xe9\x92s \x96 caf\xe9" }, "latin1") };
  assert.equal(detailsOf(inWindows1252, {}).caption, "José’s – café");
});

test("a PNG's Creation Time is read in the forms that programs write", async () => {
  const times = {
    "2022:11:02 09:08:07": "2022-11-02T09:08:07",
    "2022-11-02T09:08:07+01:00": "2022-11-02T09:08:07+01:00",
    "Wed, 2 Nov 2022 09:08:07 +0000": "2022-11-02T09:08:07+00:00",
    "Wed, 02 Nov 2022 09:08:07 GMT": "2022-11-02T09:08:07Z",
    "Wed 02 Nov 2022 09:08:07 PM CET": "2022-11-02T21:08:07",
    "Wed Nov  2 09:08:07 2022": "2022-11-02T09:08:07",
    "Wed 02 Nov 2022 09:08:07 PM +03": "2022-11-02T21:08:07+03:00",
    "Wed Nov  2 09:08:07 UTC 2022": "2022-11-02T09:08:07Z",
    "Wed Nov 02 2022 09:08:07 GMT+0530 (India Standard Time)": "2022-11-02T09:08:07+05:30",
    "November 2, 2022 12:08 am": "2022-11-02T00:08:00",
    "2022-11-02 9:08:07 PM": "2022-11-02T21:08:07",
    "2022-11-02 09:08:07 UTC": "2022-11-02T09:08:07Z",
    "2 November 2022": "2022-11-02",
    "11/02/22": undefined,
    "31 Feb 2022": undefined,
  };
  const samples = cardSamples(Uint8Array, CARD);
  const dir = folder();
  for (const [index, text] of Object.keys(times).entries())
    dir.write(`in/${index}.png`, pngFile(samples, { tEXt: `Creation Time\0${text}` }));
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out") });
  const sorted = results.toSorted((a, b) => parseInt(a.source, 10) - parseInt(b.source, 10));
  assert.deepEqual(
    sorted.map(({ taken }) => taken),
    Object.values(times),
  );
});

test("a camera app's settings are no caption, but a person's list is", () => {
  const captionOf = (text) =>
    detailsOf({ exif: exifBlock({ [TAG.description]: text }) }, {}).caption;
  for (const text of [
    "binary comment",
    "Lens=1\nFrames=7\ncurveName=\nBuild=8.4 final",
    "filter: 0; filterMask: 0; captureOrientation: 90;\nhdrForward: 0; runfunc: 0",
    '{"sensor_type":"rear","mirror":false}',
  ])
    assert.equal(captionOf(text), undefined, text);
  for (const text of [
    "Left: Anna; Middle: McKay; Right: DeWitt",
    "E=mc2",
    "Day 3: Oslo, at 10:30, Oslo: 2",
  ])
    assert.equal(captionOf(text), text);
});

const utf8 = (text) => ({ ...bytesField(Buffer.from(`${text}\0`)), type: 129 });
/** With EXIF 3's texts, numbers of the wrong type, and none of the fields that must be there. */
const CARELESS = exifBlock({
  [TAG.description]: utf8("Café"),
  [TAG.model]: utf8("Öne"),
  [TAG.artist]: utf8(AUTHOR),
  [TAG.copyright]: utf8(NOTICE),
  [TAG.rating]: 4,
  [TAG.gps]: { 18: "WGS-84" },
  [TAG.exif]: { [ORIGINAL]: "2024:06:15 23:30:00", [OFFSET]: "-07:00", 37380: 2, 65000: "own" },
});

test("EXIF 3's UTF-8 is read, and written so that older readers have it too", async () => {
  assert.equal(detailsOf({ exif: CARELESS }, {}).caption, "Café");
  for (const metadata of ["copyright", "details", "all"]) {
    const { exif } = await sharp(await tagged("jpeg", metadata, { exif: CARELESS })).metadata();
    const { Artist, Copyright } = readExif(exif).Image;
    assert.deepEqual([`${Artist}`, `${Copyright}`], [`${AUTHOR}\0`, `${NOTICE}\0`], metadata);
  }
});

test("what is written passes exiftool -validate", { skip: noExiftool }, async () => {
  const dir = folder();
  for (const format of FORMATS)
    for (const metadata of ["copyright", "details", "all"])
      dir.write(`${metadata}.${format}`, await tagged(format, metadata, { exif: CARELESS }));
  const flags = ["-json", "-validate", "-Warning", "-ExposureCompensation", "-Rating"];
  const files = JSON.parse(execFileSync("exiftool", [...flags, dir.root], { stdio: "pipe" }));
  assert.equal(files.length, 15);
  for (const { SourceFile, Validate, Warning } of files)
    assert.deepEqual([Validate, Warning], ["OK", undefined], SourceFile);
  const all = files.find(({ SourceFile }) => SourceFile.endsWith("all.jpeg"));
  assert.deepEqual([Number(all.ExposureCompensation), all.Rating], [2, 4]);
});

test("no wrong or missing closing tag lets a place into copyright or details", async () => {
  const sidecar = xmpOf(
    `${alt("dc:rights", NOTICE)}<exif:GPSLatitude>SECRET</exif:GPSLatitude>
    <photoshop:Credit>Agency</photoshop:Credit>
    <own:Place xmlns:own="urn:own" own:Town="SECRET"><own:City>SECRET</own:City></own:Place>
    <dc:creator><rdf:Seq><rdf:li>${AUTHOR}</rdf:li></rdf:Seq></dc:creator>
    <own:Towns><rdf:Bag><rdf:li>SECRET</rdf:li></rdf:Bag></own:Towns>`,
  );
  for (const { 0: tag, index } of sidecar.matchAll(/<\/[^>]+>/g)) {
    for (const wrong of ["</oops>", "", "</rdf:Description>", "</dc:rights>"]) {
      const damaged = sidecar.slice(0, index) + wrong + sidecar.slice(index + tag.length);
      for (const metadata of ["copyright", "details"]) {
        const output = await tagged("jpeg", metadata, {}, { sidecar: damaged });
        const what = `${wrong} for ${tag} at ${index}`;
        assert.ok(!output.includes("SECRET") && !output.includes("oops"), what);
        if (wrong === "</oops>")
          assert.ok(output.includes(NOTICE) && output.includes(AUTHOR), what);
      }
    }
  }
});

test("no lost quote or bracket lets a place into what is kept", async () => {
  const sidecar = xmpOf(
    `${alt("dc:rights", NOTICE)}<exif:GPSLatitude>SECRET</exif:GPSLatitude>
    <dc:creator><rdf:Seq><rdf:li>${AUTHOR}<own:Town>SECRET</own:Town></rdf:li></rdf:Seq></dc:creator>
    ${alt("own:Place", "SECRET")}<photoshop:Credit>Agency</photoshop:Credit>`,
  );
  assert.ok((await tagged("jpeg", "details", {}, { sidecar })).includes(NOTICE));
  for (const { index } of sidecar.matchAll(/["'<>/]/g)) {
    const damaged = sidecar.slice(0, index) + sidecar.slice(index + 1);
    const output = await tagged("jpeg", "details", {}, { sidecar: damaged });
    assert.ok(!output.includes("SECRET"), sidecar.slice(index - 30, index + 30));
  }
});

test("face regions are dropped, and other structures and languages are kept", async () => {
  const struct = (name, text) =>
    `<${name} xmlns:${name.split(":")[0]}="urn:${name}" rdf:parseType="Resource"><dc:format>${text}</dc:format></${name}>`;
  const faces = ["mwg-rs:Regions", "MP:RegionInfo", "Iptc4xmpExt:ImageRegion"];
  const xmp = xmpOf(
    faces.map((name) => struct(name, "FACE")).join("") +
      struct("own:Job", "KEPT") +
      alt("dc:title", "Title"),
  );
  const output = await tagged("jpeg", "all", { xmp });
  assert.deepEqual(
    ["FACE", "KEPT", '"de">anders'].map((text) => output.includes(text)),
    [false, true, true],
  );
});

test("an output keeps its profile, and its EXIF does not then claim sRGB", async () => {
  for (const format of ["jpeg", "png", "webp", "avif"]) {
    const output = await tagged(format, "all", BLOCKS, {}, card().withIccProfile("p3"));
    const { icc, exif } = await sharp(output).metadata();
    assert.ok(icc, format);
    assert.equal(readExif(exif).Photo.ColorSpace, 0xffff, format);
  }
});

test("a time that is known only in UTC is not written as a local one", async () => {
  const details = { taken: "2024-06-15T23:30:00Z" };
  const { exif, xmp } = await sharp(await tagged("jpeg", "details", { details })).metadata();
  assert.deepEqual([exif, detailsOf({ xmp }, {})], [undefined, details]);
});

test("each level keeps its texts exactly, and nothing that it should not", async () => {
  for (const format of FORMATS) {
    for (const metadata of ["copyright", "details", "all"]) {
      const what = `${metadata} in ${format}`;
      const output = await tagged(format, metadata);
      await assertCard(output, "120x80");
      assert.ok(output.includes(NOTICE) && output.includes(AUTHOR), what);
      assert.equal(output.includes("PREVIEW"), false, what);
      assert.equal(output.includes("SECRET"), metadata === "all", what);
      assert.equal(output.includes("wedding"), metadata !== "copyright", what);
      assert.equal(output.includes("Orientation"), false, what);
      if (format === "gif") continue;

      const { exif, xmp, orientation = 1 } = await sharp(output).metadata();
      const { Image, Photo, GPSInfo } = readExif(exif);
      assert.deepEqual([orientation, Image.Copyright.toString()], [1, `${NOTICE}\0`], what);
      assert.equal(Photo?.LensModel, metadata === "copyright" ? undefined : "50mm", what);
      assert.equal(GPSInfo !== undefined, metadata === "all", what);
      assert.equal(Photo?.ColorSpace, metadata === "copyright" ? undefined : 1, what);
      if (metadata !== "copyright")
        assert.deepEqual(detailsOf({ exif, xmp }, {}), detailsOf(BLOCKS, {}), what);
    }
  }
});

test("metadata is found in a GIF, and in the boxes of JPEG 2000 and JPEG XL", async () => {
  const box = (type, body) =>
    Buffer.concat([
      Buffer.of(0, 0, (body.length + 4 + type.length) >> 8, body.length + 4 + type.length),
      Buffer.from(type),
      body,
    ]);
  const withOffset = Buffer.concat([Buffer.alloc(4), BLOCKS.exif]);
  const { taken } = detailsOf(BLOCKS, {});
  for (const blocks of [
    metadataOfGif(await tagged("gif", "details")),
    metadataOfBoxes(box("uuidJpgTiffExif->JP2", BLOCKS.exif)),
    metadataOfBoxes(box("brobExif", brotliCompressSync(withOffset))),
  ])
    assert.equal(detailsOf(blocks, {}).taken, taken);
});

test("metadata changes no pixel, alpha or frame", async () => {
  const frames = [await png(), await png(120, 80, { texture: 40 })];
  const pixelsOf = (file) => sharp(file, { animated: true }).raw().toBuffer();
  for (const [format, make] of [
    ["webp", () => card().ensureAlpha(0.5)],
    ["webp", () => card().ensureAlpha(0.5).webp({ lossless: true })],
    ["avif", () => card().ensureAlpha(0.5)],
    ["webp", () => sharp(frames, { join: { animated: true } })],
    ["gif", () => sharp(frames, { join: { animated: true } })],
  ]) {
    const [plain, full] = await Promise.all(
      ["none", "all"].map((metadata) => tagged(format, metadata, BLOCKS, {}, make())),
    );
    assert.ok((await pixelsOf(full)).equals(await pixelsOf(plain)), format);
  }
});

test("what does not fit into a JPEG's segment is left out, and the rest is kept", async () => {
  const xmp = xmpOf(alt("dc:rights", NOTICE) + alt("dc:description", "long ".repeat(20_000)));
  const kept = await sharp(await tagged("jpeg", "details", { xmp })).metadata();
  assert.ok(kept.xmp.includes(NOTICE) && kept.exif.includes(NOTICE) && !kept.xmp.includes("long"));
});

test("damaged metadata never costs the picture", async () => {
  const plain = await jpeg();
  const damaged = Object.entries(BLOCKS).map(([name, block]) => [name, mutations(block)]);
  await fc.assert(
    fc.asyncProperty(fc.record(Object.fromEntries(damaged)), async (picture) => {
      assert.match(detailsOf(picture, {}).taken ?? "2000-01-01", /^\d{4}-\d\d-\d\d/);
      for (const metadata of ["details", "all"]) {
        const output = await withMetadata(plain, { format: "jpeg", metadata }, picture, {});
        assert.equal((await sharp(output).metadata()).autoOrient.width, 120);
      }
    }),
    SEEDED,
  );
});

test("exiftool reads back what it wrote, and finds no fault", { skip: noExiftool }, async () => {
  const dir = folder({
    "in/a.jpg": withSegment(await jpeg(), "Exif\0\0", BLOCKS.exif),
    "preview.jpg": await jpeg(16, 16),
  });
  const exiftool = (...args) => execFileSync("exiftool", args, { cwd: dir.root, stdio: "pipe" });
  exiftool(
    ...["-m", "-overwrite_original", `-XMP:Creator=${AUTHOR}`, "-XMP:Subject=cake", "-FNumber=2.8"],
    ...["-GPSLatitude=51.5", "-XMP:City=Leeds", "-ThumbnailImage<=preview.jpg", "in/a.jpg"],
  );
  for (const metadata of ["details", "all"]) {
    await thumbs({ input: dir.path("in"), output: dir.path(metadata), format: FORMATS, metadata });
    const files = JSON.parse(exiftool("-json", "-n", metadata));
    assert.equal(files.length, FORMATS.length);
    for (const tags of files) {
      const { Creator, Subject, Make, City, ThumbnailImage, Warning } = tags;
      assert.deepEqual(
        [tags.Copyright ?? tags.Rights, Creator, Subject, Make, ThumbnailImage, Warning, City],
        [NOTICE, AUTHOR, "cake", "Box", undefined, undefined, { all: "Leeds" }[metadata]],
        tags.SourceFile,
      );
      if (tags.FileType !== "GIF")
        assert.deepEqual([tags.FNumber, tags.GPSLatitude], [2.8, { all: 51.5 }[metadata]]);
    }
  }
});
