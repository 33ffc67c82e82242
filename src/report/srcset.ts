/** Decides which of a picture's files a `srcset` offers. This module also runs in a browser. */
import type { Dimensions } from "../plan/geometry.ts";
import type { Output } from "./results.ts";

type Weighed = Pick<Output, "width" | "bytes"> & { format: string };

/**
 * Returns the files that are worth putting in a `srcset`. A file is dropped if a wider file of the
 * same format takes the same number of bytes or fewer. A screenshot often gains bytes when it is
 * shrunk, and a phone would then download more than a desktop does.
 */
export function worthOffering<T extends Weighed>(files: T[]): T[] {
  const beats = (a: T, b: T): boolean =>
    a.format === b.format && a.width > b.width && a.bytes <= b.bytes;
  return files.filter((file) => !files.some((other) => beats(other, file)));
}

/** Whether the outputs are a single size at one or more densities, as from `-s 96 --density 1,2`. */
export const isOneSize = (outputs: Output[]): boolean =>
  outputs.every(({ density }) => density !== undefined) &&
  new Set(outputs.map(({ format, density }) => `${format} ${density}`)).size === outputs.length;

/**
 * Returns the largest size, in CSS pixels, at which these outputs are meant to be shown. That is an
 * output's size divided by its density, so it may be fractional.
 */
export function layoutSize(outputs: Output[]): Dimensions {
  // Work from the output with the lowest density. A small source is not enlarged, so the outputs of
  // higher densities are more likely to be smaller than requested.
  const [{ width, height, density = 1 }] = [...outputs].sort(
    (a, b) => (a.density ?? 1) - (b.density ?? 1) || b.width - a.width,
  );
  return { width: width / density, height: height / density };
}

/** Builds the `srcset` for files of one format, with descriptors such as `800w` or `2x`. */
export function srcsetOf(files: (Output & { url: string })[], unit: "w" | "x"): string {
  const shown = layoutSize(files).width;
  // A small source is not enlarged, so its 2x file may be less than twice as wide as the displayed
  // width. In such a case, compute the real density from the file's width.
  const densityOf = ({ width, density = 1 }: Output): number =>
    Math.abs(width - shown * density) <= density ? density : Math.ceil((100 * width) / shown) / 100;
  // All sizes larger than the source produce files of the same width, so keep only the first file
  // of each width.
  const distinct = files.filter((file) => file === files.find(({ width }) => width === file.width));
  return worthOffering(distinct)
    .sort((a, b) => a.width - b.width)
    .map((file) => `${file.url} ${unit === "w" ? file.width : densityOf(file)}${unit}`)
    .join(", ");
}
