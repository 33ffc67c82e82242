import { sep } from "node:path";
import { addTo } from "../../basics/collections.ts";
import { extensionOf, looseName, splitName } from "../../basics/paths.ts";
import { formatByName, possibleFormatByName } from "../../plan/input-formats.ts";
import type { CompanionKind } from "../source.ts";

const stemOf = (file: string): string => looseName(splitName(file).name);
/**
 * Returns the two names that a file's sidecar or caption may be named after: the whole file name
 * (as in `a.cr2.xmp`) and the base name (as in `a.xmp`).
 */
const namesOf = (file: string): string[] => [file, splitName(file).name];

/**
 * The media files of one folder and their companions, which are XMP sidecars and `.txt` captions.
 * It finds each file's companions, and the files whose output names could clash.
 */
export class Neighbours {
  /** The names of the folder's pictures, clips and documents. */
  readonly media: string[] = [];
  private companions?: Map<string, string[]>;
  private phoneStills?: Set<string>;
  private stems?: Set<string>;
  private spellings?: Set<string>;

  constructor(readonly realPath: string) {}

  /** Adds a file's name. Returns false if it is neither a media file nor a companion. */
  add(file: string): boolean {
    if (formatByName(file) ?? possibleFormatByName(file)) this.media.push(file);
    else if (!/\.(xmp|txt)$/i.test(file)) return false;
    else {
      this.companions ??= new Map();
      addTo(this.companions, looseName(file), file);
    }
    return true;
  }

  companionOf(path: string, kind: CompanionKind): string | undefined {
    const name = this.companionName(path, kind);
    return name && this.realPath + sep + name;
  }

  /**
   * Returns the name of a file's sidecar or caption. For `a.cr2`, darktable writes `a.cr2.xmp`, and
   * Lightroom writes `a.xmp`. A name that differs in letter case, such as `A.xmp`, is accepted too.
   * The exception is when the folder also has a file such as `A.cr2`, since `A.xmp` then belongs to
   * that file.
   */
  companionName(path: string, kind: CompanionKind): string | undefined {
    if (!this.companions) return undefined;
    const file = path.slice(path.lastIndexOf("/") + 1);
    const names = namesOf(file);
    const found = names.flatMap((name) => this.companions?.get(looseName(`${name}.${kind}`)) ?? []);
    return found.find((one) => {
      const { name } = splitName(one);
      if (names.includes(name)) return true;
      this.spellings ??= new Set(this.media.flatMap(namesOf));
      return !this.spellings.has(name);
    });
  }

  /** Whether a `.txt` file is named after one of the media files, and so is its caption. */
  isTwin(file: string): boolean {
    this.stems ??= new Set(this.media.flatMap(namesOf).map(looseName));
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
