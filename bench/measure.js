// What the benchmarks share: timing whole processes, and comparing pixels.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import sharp from "sharp";

// The rows use the same file names, and the cache would give an earlier row's pixels.
sharp.cache(false);

// Reading extra certificates would add the same time to the start of every Node process.
delete process.env.NODE_EXTRA_CA_CERTS;

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const THUMBS = [process.execPath, here("../dist/bin.cjs")];

export const isInstalled = (program, probe = "--version") => !spawnSync(program, [probe]).error;
const hasGnuTime = spawnSync("time", ["-f", "%M", "true"]).status === 0;

export const hardware = () =>
  `${availableParallelism()} ${process.arch} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}, sharp ${sharp.versions.sharp}`;

/** A folder that is removed at exit. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "thumbs-measure-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  process.on("SIGINT", () => process.exit(130));
  return folder;
}

/** Runs the commands at once. Memory is the sum of their peaks in MB, where GNU time is installed. */
export async function timed(...commands) {
  let start;
  const peaks = await Promise.all(
    commands.map(async ({ argv, stdin = "", env, cwd }) => {
      const [program, ...args] = hasGnuTime ? ["time", "-f", "\n%M", ...argv] : argv;
      const child = spawn(program, args, {
        cwd,
        env: { ...process.env, ...env },
        stdio: ["pipe", "ignore", "pipe"],
      });
      // Forking this large process takes tens of milliseconds, which would even out short runs.
      start ??= performance.now();
      child.stdin.on("error", () => {}).end(stdin);
      const [log, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
      if (code !== 0) throw new Error(`${argv.slice(0, 4).join(" ")} exited with ${code}:\n${log}`);
      return hasGnuTime ? Number(log.trim().split("\n").at(-1)) / 1024 : Number.NaN;
    }),
  );
  return { seconds: (performance.now() - start) / 1000, megabytes: peaks.reduce((a, b) => a + b) };
}

export const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

export function psnr(a, b) {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] - b[at]) ** 2;
  return 10 * Math.log10((255 ** 2 * a.length) / sum);
}

export const pixelsOf = (file) =>
  sharp(file).removeAlpha().raw().toBuffer({ resolveWithObject: true });

/** Each tool's output is scored against the same one. */
const references = new Map();

async function referenceFor(source, { width, height }) {
  const full = await sharp(source, { autoOrient: true, limitInputPixels: false })
    .removeAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  return sharp(full.data, { raw: full.info, limitInputPixels: false })
    .resize(width, height, { fit: "fill" })
    .raw()
    .toBuffer();
}

/** PSNR of an output against a full decode of its source, resized with Lanczos 3. */
export async function psnrAgainstFull(source, output) {
  const { data, info } = await pixelsOf(output);
  const key = [source, statSync(source).mtimeMs, info.width, info.height].join();
  if (!references.has(key)) references.set(key, await referenceFor(source, info));
  return psnr(references.get(key), data);
}

export function printTable([head, ...rows]) {
  const widths = head.map((_, column) =>
    Math.max(...[head, ...rows].map((row) => `${row[column]}`.length)),
  );
  const line = (row) =>
    `| ${row.map((cell, column) => `${cell}`.padEnd(widths[column])).join(" | ")} |`;
  console.log([head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n"));
}
