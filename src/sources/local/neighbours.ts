import { sep } from "node:path";
import { extensionOf, splitName } from "../../basics/paths.ts";
import { formatByName } from "../../plan/input-formats.ts";

const stemOf = (file: string): string => splitName(file).name.toLowerCase();

/** The files of one folder that bear on each other: by their names, or as sidecars. */
export class Neighbours {
  /** Pictures and clips. */
  readonly media: string[] = [];
  private sidecars?: Map<string, string>;
  private phoneStills?: Set<string>;

  constructor(readonly realPath: string) {}

  /** Gives whether the file is of a kind that matters. */
  add(file: string): boolean {
    if (formatByName(file)) this.media.push(file);
    else if (extensionOf(file) !== "xmp") return false;
    else this.sidecars = (this.sidecars ?? new Map()).set(stemOf(file), file);
    return true;
  }

  /** Darktable writes `a.cr2.xmp`, and Lightroom `a.xmp`. */
  sidecarOf(file: string): string | undefined {
    const name = this.sidecars?.get(file.toLowerCase()) ?? this.sidecars?.get(stemOf(file));
    return name && this.realPath + sep + name;
  }

  isLivePhotoClip(file: string): boolean {
    if (extensionOf(file) !== "mov") return false;
    const isStill = (other: string): boolean =>
      /^(heic|jpeg)$/.test(formatByName(other)?.name ?? "");
    this.phoneStills ??= new Set(this.media.filter(isStill).map(stemOf));
    return this.phoneStills.has(stemOf(file));
  }
}
