import type { Opener } from "../picture.ts";
import { openWithSharp } from "../sharp.ts";

// Given a path, librsvg would embed the files beside it.
export const open: Opener = async (file) => openWithSharp(await file.whole(), "svg");
