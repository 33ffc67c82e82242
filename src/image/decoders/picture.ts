import type { Dimensions, Layout } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import type { Colour } from "../colour/step.ts";
import type { PaintedAnimation } from "../frames.ts";
import type { Details, Job } from "../job.ts";
import type { Animation, Pixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import type { SourceFile } from "../source-file.ts";

/** What one output needs from the decoder. A decoder may use it to decode at a reduced size. */
export interface Request {
  layout: Layout;
  animated: boolean;
  decode: Recipe["decode"];
}

export interface Cost {
  /** The memory that decoding needs, in bytes. */
  memory: number;
  /**
   * A generous estimate of the decoding time. It is infinite if no upper limit can be worked out
   * from the file's header.
   */
  seconds: number;
}

/** A decoded picture, at its full size or reduced, with what is needed to show it correctly. */
export type Decoded = {
  /**
   * The colour space of the pixels; sRGB if undefined. If it is set, `image` must be opened with
   * `ignoreIcc`, or the colours are converted twice.
   */
  colour?: Colour;
  /** The EXIF orientation that has yet to be applied. */
  orientation?: number;
  /**
   * Set if the picture's pixels are not square. It is the upright size to which the picture must be
   * stretched to look right.
   */
  squared?: Dimensions;
  /** The timing of the frames, if `image` holds several. */
  animation?: Animation;
} & (
  | {
      image: Sharp;
      /** Whether the image has more than 8 bits a sample. */
      isDeep?: boolean;
      /**
       * Whether the image may have transparent pixels. An animation is judged by its first frame.
       */
      isTransparent?: boolean;
    }
  /** Later steps never change these pixels, so several requests may share them. */
  | { pixels: Pixels }
);

/**
 * A source whose header has been read. Its width and height are those after the EXIF orientation is
 * applied.
 */
export interface Picture extends Dimensions {
  frames: number;
  hasAlpha: boolean;
  isGrey: boolean;
  /** Whether the picture is a drawing, which is sharp at any size. */
  isVector?: boolean;
  /**
   * Set if another program, such as ffmpeg, reads the file. The bytes that the program read cannot
   * be hashed, so a change to the file is detected only by its size and modification time.
   */
  isUnhashed?: boolean;
  exif?: Buffer;
  xmp?: Buffer;
  iptc?: Buffer;
  /** Details that the file holds outside its EXIF, XMP and IPTC, such as a clip's date. */
  details?: Details;
  /** A hint for the user on how to make decoding faster. It is read after `decode` has run. */
  advice?: string;
  /** Set if the animation can be read one frame at a time, which is quicker than `decode`. */
  painted?: PaintedAnimation;
  cost(requests: Request[]): Cost;
  /** Returns one result for each request, in the same order. */
  decode(requests: Request[]): Promise<Decoded[]>;
  /**
   * Called after decoding has failed. Returns the same picture with a more lenient decoder, where
   * that is known to be safe.
   */
  recover?(): Picture;
}

/**
 * Reads a file's header, and returns its picture. Returns undefined if the file must be opened in a
 * child process and this is not one (`isolated` is false).
 */
export type Opener = (
  file: SourceFile,
  options: {
    format: string;
    job: Job;
    isolated: boolean;
    /** The bytes of memory that the job may use. */
    memory: number;
  },
) => Promise<Picture | undefined>;
