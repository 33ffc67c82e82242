// Camera RAW, from <media>/raw, and a library of JPEG, HEIC and RAW together.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { isInstalled, timed } from "../measure.js";
import { shares, TOOLS } from "../tools.js";
import { numbered } from "../workloads.js";
import { numberedBoxes, phoneHeics } from "./phones.js";

/** Those whose preview both peers can extract, with exiftool's tags for its smallest at 256 and 800. */
const SAMPLES = {
  "cut-nikon-d7100.nef": ["PreviewImage", "OtherImage"],
  "cut-sony-a55.arw": ["PreviewImage", "PreviewImage"],
  "whole-canon-30d.cr2": ["PreviewImage", "PreviewImage"],
  "whole-canon-6d-lossy.dng": ["PreviewImage", "PreviewImage"],
  "whole-canon-d30.crw": ["JpgFromRaw", "JpgFromRaw"],
};

const rawFiles = (media) =>
  Object.keys(SAMPLES)
    .map((name) => join(media, "raw", name))
    .filter(existsSync);

/** The two finest quantisation steps of its first JPEG make each copy's bytes its own. */
function numberedRaw(bytes, number) {
  const copy = Buffer.from(bytes);
  const at = copy.indexOf("\xff\xdb\x00", "latin1");
  copy.writeUInt16BE(0x0101 + ((number >> 4) << 8) + (number & 15), at + 67);
  return copy;
}

/** Writes `count` files, taking one from each of `kinds` in turn: its sources, and how to copy one. */
function write(kinds, { count, folder }) {
  if (kinds.some(([sources]) => sources.length === 0)) return [];
  const turns = new Map();
  return Array.from({ length: count }, (_, number) => {
    const [sources, copy] = kinds[number % kinds.length];
    const turn = turns.get(sources) ?? 0;
    turns.set(sources, turn + 1);
    const source = sources[turn % sources.length];
    const path = join(folder, String(number).padStart(6, "0") + extname(source).toLowerCase());
    writeFileSync(path, copy(readFileSync(source), number));
    return path;
  });
}

const withExtension = (files, pattern) => files.filter((file) => pattern.test(extname(file)));
const timeTool = (tool, job) => tool.time?.(job) ?? timed(...tool.commands(job));
const inSequence = (steps) => ({
  seconds: steps.reduce((sum, { seconds }) => sum + seconds, 0),
  megabytes: Math.max(...steps.map(({ megabytes }) => megabytes)),
});

/** A process for each core writes the previews beside the files, and vipsthumbnail shrinks them. */
const extractor = (program, suffix, command) => ({
  isInstalled: () => isInstalled(program, "-ver") && TOOLS.vipsthumbnail.isInstalled(),
  async time(job) {
    const files = job.files.map((file) => file + suffix);
    const extracting = await timed(...shares(job.files).map((share) => command(share, job)));
    const shrinking = await timeTool(TOOLS.vipsthumbnail, { ...job, files });
    for (const file of files) rmSync(file);
    return inSequence([extracting, shrinking]);
  },
});

const RAW_TOOLS = {
  "exiftool + vipsthumbnail": extractor("exiftool", ".jpg", (share, { size }) => {
    const batches = Object.entries(SAMPLES).flatMap(([name, tags]) => {
      const files = share.filter((file) => extname(file) === extname(name));
      const tag = tags[Number(size) > 256 ? 1 : 0];
      return files.length > 0
        ? ["-m", "-b", `-${tag}`, "-w", "%d%f.%e.jpg", ...files, "-execute"]
        : [];
    });
    return { argv: ["exiftool", ...batches.slice(0, -1)] };
  }),
  "simple_dcraw + vipsthumbnail": extractor("simple_dcraw", ".thumb.jpg", (share) => ({
    argv: ["simple_dcraw", "-e", ...share],
  })),
};

/** For each kind, the time of the quickest tool, added up. The outputs of the last one remain. */
const quickestForEachKind = {
  isInstalled: () => Object.values(RAW_TOOLS).every((tool) => tool.isInstalled()),
  async time(job) {
    const steps = [];
    for (const [pattern, tools] of [
      [/jpg/, [TOOLS.vipsthumbnail]],
      [/hei/, [TOOLS.vipsthumbnail]],
      [/nef|arw|cr2|dng|crw/, Object.values(RAW_TOOLS)],
    ]) {
      const files = withExtension(job.files, pattern);
      const times = [];
      for (const tool of tools) {
        const output = tool === tools.at(-1) ? job.output : join(job.scratch, "discarded");
        mkdirSync(output, { recursive: true });
        times.push(await timeTool(tool, { ...job, files, output }));
      }
      steps.push(times.toSorted((a, b) => a.seconds - b.seconds)[0]);
    }
    return inSequence(steps);
  },
};

const common = { formats: "jpg" };

const raw = (size) => ({
  title: `300 RAW files → ${size}`,
  count: 300,
  size,
  build: (where) => write([[rawFiles(where.media), numberedRaw]], where),
  tools: RAW_TOOLS,
  ...common,
});

export const WORKLOADS = {
  raw256: raw("256"),
  raw800: raw("800"),
  library: {
    title: "50 JPEG, 30 HEIC and 20 RAW → 800",
    count: 100,
    size: "800",
    needs: "ffmpeg",
    build(where) {
      const jpeg = [where.photos, numbered];
      const heic = [phoneHeics(where.media), numberedBoxes];
      const camera = [rawFiles(where.media), numberedRaw];
      return write([jpeg, heic, jpeg, camera, jpeg, heic, jpeg, camera, jpeg, heic], where);
    },
    tools: { "the quickest for each kind": quickestForEachKind },
    ...common,
  },
};
