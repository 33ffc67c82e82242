import { sep } from "node:path";
import { extensionOf, looseName, splitName } from "../../basics/paths.ts";
import { formatByName, possibleFormatByName } from "../../plan/input-formats.ts";
import type { CompanionKind } from "../source.ts";

const stemOf = (file: string): string => looseName(splitName(file).name);

/** The files of one folder that bear on each other: by their names, or as companions. */
export class Neighbours {
  /** Pictures, clips and documents. */
  readonly media: string[] = [];
  private companions?: Map<string, string>;
  private phoneStills?: Set<string>;
  private stems?: Set<string>;

  constructor(readonly realPath: string) {}

  /** Gives whether the file is of a kind that matters. */
  add(file: string): boolean {
    if (formatByName(file) ?? possibleFormatByName(file)) this.media.push(file);
    else if (!/\.(xmp|txt)$/i.test(file)) return false;
    else this.companions = (this.companions ?? new Map()).set(looseName(file), file);
    return true;
  }

  companionOf(path: string, kind: CompanionKind): string | undefined {
    const name = this.companionName(path, kind);
    return name && this.realPath + sep + name;
  }

  /** Darktable writes `a.cr2.xmp`, and Lightroom `a.xmp`. */
  companionName(path: string, kind: CompanionKind): string | undefined {
    if (!this.companions) return undefined;
    const file = looseName(path.slice(path.lastIndexOf("/") + 1));
    return this.companions.get(`${file}.${kind}`) ?? this.companions.get(`${stemOf(file)}.${kind}`);
  }

  /** Whether a text is named after one of the media. */
  isTwin(file: string): boolean {
    this.stems ??= new Set(this.media.flatMap((one) => [stemOf(one), looseName(one)]));
    return this.stems.has(stemOf(file));
  }

  isLivePhotoClip(file: string): boolean {
    if (extensionOf(file) !== "mov") return false;
    const isStill = (other: string): boolean =>
      /^(heic|jpeg)$/.test(formatByName(other)?.name ?? "");
    this.phoneStills ??= new Set(this.media.filter(isStill).map(stemOf));
    return this.phoneStills.has(stemOf(file));
  }
}
