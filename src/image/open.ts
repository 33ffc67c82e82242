import { readFileSync } from "node:fs";
import { ThumbsError } from "../model/errors.ts";
import { RAW_REASON } from "../model/formats.ts";
import { openJpeg } from "./open-jpeg.ts";
import { openWithSharp } from "./open-sharp.ts";
import type { Picture } from "./picture.ts";
import { isHtml, sniff } from "./sniff.ts";
import type { SourceFile } from "./source-file.ts";

/** Reads a source's header. Gives nothing where even that is safe only in an isolated process. */
export async function openPicture(
  file: SourceFile,
  isolated: boolean,
): Promise<Picture | undefined> {
  const kind = sniff(file.bytes);
  const whole = (): Buffer => (file.isWhole ? file.bytes : readFileSync(file.path));
  switch (kind) {
    case undefined: {
      const found = isHtml(file.bytes)
        ? "it is a page of HTML"
        : "its content is of no known format";
      throw new ThumbsError("NOT_AN_IMAGE", `not an image: ${found}`);
    }
    case "raw":
      throw new ThumbsError("CAMERA_RAW", RAW_REASON);
    case "jpeg":
      return file.isWhole ? openJpeg(file.bytes) : openWithSharp(file.path, kind);
    case "png":
    case "webp":
    case "gif":
    case "tiff":
    case "avif":
      return openWithSharp(file.isWhole ? file.bytes : file.path, kind);
    case "svg":
      // Given a path, librsvg would embed the files beside it.
      return isolated ? openWithSharp(whole(), kind) : undefined;
    default:
      return isolated
        ? (await import("./open-magick.ts")).openWithMagick(whole(), kind)
        : undefined;
  }
}
