/** Finds the ffmpeg program, through `THUMBS_FFMPEG` or on PATH. */
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { ThumbsError } from "./errors.ts";

export const HOW_TO_INSTALL =
  "`apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const isFfmpegOff = (): boolean => process.env.THUMBS_FFMPEG?.toLowerCase() === "off";

export function findFfmpeg(): string | undefined {
  if (isFfmpegOff()) return undefined;
  const name = process.env.THUMBS_FFMPEG || "ffmpeg";
  // Relative entries of PATH are ignored. They point into the current folder, so a program that
  // someone left among the pictures could be run as ffmpeg.
  const paths = /[\\/]/.test(name)
    ? [resolve(name)]
    : (process.env.PATH ?? "")
        .split(delimiter)
        .filter((folder) => isAbsolute(folder))
        .map((folder) => join(folder, name));
  return paths
    .flatMap((path) => (process.platform === "win32" ? [`${path}.exe`, path] : [path]))
    .find(isProgram);
}

/**
 * Returns ffmpeg's path, or throws with advice on installing it. `--video` cannot work without it.
 */
export function requireFfmpeg(): string {
  const path = findFfmpeg();
  if (path) return path;
  const named = process.env.THUMBS_FFMPEG;
  const found = named
    ? `THUMBS_FFMPEG is "${named}"${isFfmpegOff() ? "" : ", which is not a program"}`
    : "there is none on PATH";
  throw new ThumbsError(
    "BAD_OPTION",
    `--video needs ffmpeg, and ${found}. Install it (${HOW_TO_INSTALL}), or set THUMBS_FFMPEG to its path`,
  );
}
