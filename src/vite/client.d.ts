// Types for what the Vite plugin lets a page import.

declare module "*?thumbs" {
  /** The picture in all its sizes and formats. Pass it to `pictureHtml`. */
  const image: import("batch-thumbs/picture").ManifestImage;
  export default image;
}

declare module "*&thumbs" {
  /** The picture in all the sizes and formats that the query asks for. Pass it to `pictureHtml`. */
  const image: import("batch-thumbs/picture").ManifestImage;
  export default image;
}

declare module "*thumbs&url" {
  /** The URL of one file: the largest size, in the last format. */
  const url: string;
  export default url;
}

declare module "virtual:thumbs" {
  /** Every picture in the plugin's `input` folder, under its path relative to that folder. */
  const images: Record<string, import("batch-thumbs/picture").ManifestImage>;
  export default images;
}
