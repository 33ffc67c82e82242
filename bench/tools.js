// Each tool gives the commands to run at once. Those that use one core get a process for each.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { join, parse } from "node:path";
import { here, isInstalled, THUMBS } from "./measure.js";

export const shares = (files) =>
  Array.from({ length: Math.min(files.length, availableParallelism()) }, (_, core) =>
    files.filter((_, index) => index % availableParallelism() === core),
  );
const ONE_THREAD = { VIPS_CONCURRENCY: "1", OMP_NUM_THREADS: "1", MAGICK_THREAD_LIMIT: "1" };

/** A system's own Python often has the packages that the one on PATH lacks. */
function pythonPeer(library, modules) {
  let python;
  return {
    isInstalled() {
      python ??= ["/usr/bin/python3", "python3"].find(
        (program) => spawnSync(program, ["-c", `import ${modules}`]).status === 0,
      );
      return python !== undefined;
    },
    commands: ({ input, output, size, ext }) => [
      {
        argv: [python, here("python-peer.py"), library, input, output, size, ext],
        env: ONE_THREAD,
      },
    ],
  };
}

export const TOOLS = {
  thumbs: {
    commands: ({ input, files, output, size, formats, flags = [], env }) => [
      {
        argv: [
          ...THUMBS,
          files.length > 1 ? input : files[0],
          output,
          "-s",
          size,
          ...(formats ? ["-f", formats] : []),
          ...flags,
        ],
        env,
      },
    ],
  },
  "sharp script": {
    isInstalled: () => true,
    commands: ({ input, output, size, formats }) => [
      {
        argv: [
          process.execPath,
          here("sharp-script.js"),
          input,
          output,
          size,
          ...(formats ? [formats] : []),
        ],
        env: { UV_THREADPOOL_SIZE: `${availableParallelism() + 4}` },
      },
    ],
  },
  Pillow: pythonPeer("pillow", "PIL"),
  OpenCV: pythonPeer("opencv", "PIL, cv2"),
  vipsthumbnail: {
    isInstalled: () => isInstalled("vipsthumbnail"),
    commands: ({ files, output, size, ext, hasProfile }) =>
      shares(files).map((share) => {
        const options = { jpg: "Q=80,strip,optimize_coding", webp: "Q=80,strip", png: "strip" }[
          ext
        ];
        const convert = hasProfile ? ["--export-profile", "srgb"] : [];
        return {
          argv: [
            "vipsthumbnail",
            ...share,
            "--size",
            size,
            ...convert,
            "-o",
            join(output, `%s.${ext}[${options}]`),
          ],
          env: files.length > 1 ? ONE_THREAD : {},
        };
      }),
  },
  GraphicsMagick: {
    isInstalled: () => isInstalled("gm", "version"),
    commands: ({ files, output, size, ext }) =>
      shares(files).map((share) => {
        const box = `${size}x${size}`;
        const line = (file) =>
          `convert -size ${box} "${file}" -auto-orient -thumbnail ${box} -quality 80 "${join(output, parse(file).name)}.${ext}"\n`;
        return { argv: ["gm", "batch"], stdin: share.map(line).join(""), env: ONE_THREAD };
      }),
  },
  ImageMagick: {
    isInstalled: () => isInstalled("mogrify"),
    commands: ({ files, output, size, ext }) =>
      shares(files).map((share) => {
        const steps = [
          "-define",
          `jpeg:size=${2 * size}x${2 * size}`,
          "-auto-orient",
          "-thumbnail",
          `${size}x${size}`,
        ];
        return {
          argv: ["mogrify", "-path", output, "-format", ext, ...steps, "-quality", "80", ...share],
          env: ONE_THREAD,
        };
      }),
  },
  "sharp-cli": {
    isInstalled: () => isInstalled("sharp"),
    commands: ({ input, output, size, formats }) => [
      {
        argv: [
          "sharp",
          "-i",
          `${input}/*`,
          "-o",
          output,
          "--autoOrient",
          ...(formats ? ["-f", "jpeg"] : []),
          "resize",
          size,
          size,
          "--fit",
          "inside",
        ],
      },
    ],
  },
};
