/** The data that the gallery page holds as JSON, for its script to show. */

/** One output file of a picture. Its URL is encoded, and relative to the page. */
export type GalleryFile = [url: string, width: number, height: number];

export interface GalleryPicture {
  source: string;
  /** The outputs to choose from, smallest first. All have the same aspect ratio. */
  renditions: GalleryFile[];
  /** The size of the source itself, in pixels. */
  size: [width: number, height: number];
  /** The capture time in ISO 8601, by the camera's local clock and with no offset. */
  taken?: string;
  /**
   * The time zone of `taken`, such as `UTC` or `UTC-07:00`. It is set only if the source recorded
   * its capture time in UTC.
   */
  zone?: string;
  caption?: string;
  /** The picture's mean colour as `#rrggbb`, which is shown while it loads. */
  colour?: string;
  isVideo?: true;
  pages?: number;
  mayBeTransparent?: true;
  /** With `originals`: the source's URL, encoded and relative to the page. */
  original?: string;
}

/** A source that failed or was skipped, and so has no thumbnail. `message` gives the reason. */
export interface Trouble {
  source: string;
  status: "failed" | "skipped";
  message: string;
}

export interface GalleryData {
  /**
   * What the pictures are grouped by. They are sorted so that each group's pictures are adjacent.
   */
  groups: "folder" | "day";
  pictures: GalleryPicture[];
  troubles: Trouble[];
}
