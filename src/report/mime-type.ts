import type { OutputFormat } from "../plan/formats.ts";

export const mimeTypeOf = (format: OutputFormat): string =>
  format === "svg" ? "image/svg+xml" : `image/${format}`;
