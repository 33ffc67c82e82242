import { ThumbsError } from "../../../basics/errors.ts";
import type { Opener } from "../picture.ts";

export const open: Opener = () => {
  throw new ThumbsError("CAMERA_RAW", "camera RAW is not supported; export it as JPEG or TIFF");
};
