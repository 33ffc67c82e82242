import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

export const REPORT_OPTIONS = {
  manifest: {
    ...off,
    describe: "Write manifest.json, which lists each picture's outputs and srcsets.",
  },
  baseUrl: {
    ...is.text("a URL or a path such as /img/"),
    describe:
      "The URL at which the output folder is served, for the manifest. For thumbs html, the URL at which the site is served.",
  },
  sizes: {
    ...is.text("a sizes value such as (max-width: 800px) 100vw, 800px"),
    describe:
      "For thumbs html: how wide the pictures are shown, as in a sizes attribute. Each picture then gets several widths.",
  },
  placeholder: {
    ...off,
    describe:
      "Add a ThumbHash and a dominant colour to each result, to show while the picture loads.",
  },
  gallery: { ...off, describe: "Write index.html, a gallery that opens from disk." },
  title: {
    ...is.text("a heading"),
    describe: "The gallery's heading. A gallery with a title does not list failures.",
  },
  originals: {
    ...off,
    describe: "Link each picture in the gallery to its source, and play clips in the viewer.",
  },
  sort: {
    ...is.choice(["name", "date"]),
    default: "name",
    describe: "The gallery's order: name (grouped by folder) or date (grouped by day).",
  },
} satisfies Record<string, Option>;
