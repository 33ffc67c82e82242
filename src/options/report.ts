import { type Option, off } from "./option.ts";
import * as is from "./values.ts";

export const REPORT_OPTIONS = {
  manifest: { ...off, describe: "Write manifest.json, with sizes and srcsets" },
  baseUrl: {
    ...is.text("a URL or a path such as /img/"),
    describe: "Where the output folder is served, for manifest URLs",
  },
  placeholder: { ...off, describe: "Add a ThumbHash and dominant colour for each source" },
  gallery: { ...off, describe: "Write index.html, a contact sheet" },
} satisfies Record<string, Option>;
