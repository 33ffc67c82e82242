import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

export const REPORT_OPTIONS = {
  manifest: { ...off, describe: "Write manifest.json, with sizes and srcsets" },
  baseUrl: {
    ...is.text("a URL or a path such as /img/"),
    describe: "Where the output folder is served, for manifest URLs; for html, where the site is",
  },
  sizes: {
    ...is.text("a sizes value such as (max-width: 800px) 100vw, 800px"),
    describe:
      "For html: the sizes attribute to write, which turns on several widths for each picture",
  },
  placeholder: { ...off, describe: "Add a ThumbHash and dominant colour for each source" },
  gallery: { ...off, describe: "Write index.html, a gallery that opens from disk" },
  title: {
    ...is.text("a heading"),
    describe: "The gallery's heading; a titled gallery lists no failures",
  },
  originals: { ...off, describe: "Link each picture in the gallery to its source, and play clips" },
  sort: {
    ...is.choice(["name", "date"]),
    default: "name",
    describe: "The gallery's order: name (by folder) or date (by day)",
  },
} satisfies Record<string, Option>;
