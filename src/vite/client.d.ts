// Types for what the Vite plugin lets a page import.

declare module "*?thumbs" {
  const image: import("batch-thumbs/picture").ManifestImage;
  export default image;
}

declare module "*&thumbs" {
  const image: import("batch-thumbs/picture").ManifestImage;
  export default image;
}

declare module "*thumbs&url" {
  const url: string;
  export default url;
}

declare module "virtual:thumbs" {
  /** Every image of the plugin's `input`, by its path from there. */
  const images: Record<string, import("batch-thumbs/picture").ManifestImage>;
  export default images;
}
