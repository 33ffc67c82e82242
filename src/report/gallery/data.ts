/** What the page's script is given, as JSON. */

/** One output. Its URL is encoded, and relative to the page. */
export type Rendition = [url: string, width: number, height: number];

export interface GalleryPicture {
  source: string;
  /** Of one shape, smallest first. */
  renditions: Rendition[];
  /** The source's own size. */
  size: [width: number, height: number];
  /** The camera's local time, with no offset. */
  taken?: string;
  /** Where only UTC was recorded, the zone that `taken` is in: `UTC`, or such as `UTC-07:00`. */
  zone?: string;
  caption?: string;
  colour?: string;
  isVideo?: true;
  pages?: number;
  mayBeTransparent?: true;
  /** With `originals`: the source's URL, encoded and relative to the page. */
  original?: string;
}

export interface Trouble {
  source: string;
  status: "failed" | "skipped";
  message: string;
}

export interface GalleryData {
  /** What the pictures are grouped by. They come in order, with each group's together. */
  groups: "folder" | "day";
  pictures: GalleryPicture[];
  troubles: Trouble[];
}
