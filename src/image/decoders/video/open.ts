import { ThumbsError } from "../../../basics/errors.ts";
import type { Opener } from "../picture.ts";

export const open: Opener = () => {
  throw new ThumbsError("NOT_AN_IMAGE", "not an image: it is a video");
};
