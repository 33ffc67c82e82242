// HEIC photos and clips. They come from <media>/samples/heic and <media>/video.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, join, parse } from "node:path";
import { isInstalled } from "../measure.js";
import { shares } from "../tools.js";

// Loading sharp sets this, and the system's libvips would then not find its HEIC module.
delete process.env.VIPSHOME;

/** A `free` box at the end makes each copy's bytes its own. */
export const numberedBoxes = (bytes, number) =>
  Buffer.concat([bytes, Buffer.from(`\0\0\0\x10free${String(number).padStart(8, "0")}`, "latin1")]);

const samplesIn = (folder, isWanted) =>
  existsSync(folder)
    ? readdirSync(folder)
        .sort()
        .map((name) => join(folder, name))
        .filter(isWanted)
    : [];

/** `.HIF` is what cameras write. A photo that the peer cannot read is left out. */
export const phoneHeics = (media) =>
  samplesIn(
    join(media, "samples/heic"),
    (path) => /\.hei[cf]$/i.test(path) && !(spawnSync("vipsheader", [path]).status > 0),
  );

const copiesOf =
  (sourcesIn) =>
  ({ count, media, folder }) => {
    const sources = sourcesIn(media);
    return Array.from({ length: sources.length && count }, (_, number) => {
      const source = sources[number % sources.length];
      const path = join(
        folder,
        `${String(number).padStart(6, "0")}${extname(source).toLowerCase()}`,
      );
      writeFileSync(path, numberedBoxes(readFileSync(source), number));
      return path;
    });
  };

// It is left to convert no colour, which only makes it quicker.
const againstVips = { formats: "jpg", peers: ["vipsthumbnail"] };

const heic = (size, hasFfmpeg) => ({
  title: `48 phone HEICs → ${size}, ${hasFfmpeg ? "with" : "without"} ffmpeg`,
  count: 48,
  size,
  build: copiesOf(phoneHeics),
  ...againstVips,
  ...(hasFfmpeg ? { needs: "ffmpeg" } : { env: { THUMBS_FFMPEG: "off" } }),
});

/** It takes one clip a process, so each core gets a loop. */
const ffmpegthumbnailer = {
  isInstalled: () => isInstalled("ffmpegthumbnailer", "-v"),
  commands: ({ files, output, size }) =>
    shares(files).map((share) => ({
      argv: ["xargs", "-0", "-n", "6", "ffmpegthumbnailer"],
      stdin: share
        .flatMap((file) => ["-i", file, "-o", join(output, `${parse(file).name}.jpg`), "-s", size])
        .join("\0"),
    })),
};

export const WORKLOADS = {
  heic800: heic("800", true),
  heic1600: heic("1600", true),
  heic800Embedded: heic("800", false),
  heicPreviews: {
    title: "400 HEICs with previews → 256, --decode preview",
    count: 400,
    flags: ["--decode", "preview"],
    build: copiesOf((media) =>
      phoneHeics(media).filter((path) => readFileSync(path).subarray(0, 65536).includes("thmb")),
    ),
    ...againstVips,
  },
  clips: {
    title: "24 4K clips → 256",
    count: 24,
    formats: "jpg",
    flags: ["--video"],
    needs: "ffmpeg",
    build: copiesOf((media) =>
      samplesIn(join(media, "video"), (path) => /4k/i.test(parse(path).name)),
    ),
    tools: { ffmpegthumbnailer },
  },
};
