import { sep } from "node:path";
import { addTo } from "../../basics/collections.ts";
import { extensionOf, looseName, splitName } from "../../basics/paths.ts";
import { formatByName, possibleFormatByName } from "../../plan/input-formats.ts";
import type { CompanionKind } from "../source.ts";

const stemOf = (file: string): string => looseName(splitName(file).name);
/** What a file's companion may be named after. */
const namesOf = (file: string): string[] => [file, splitName(file).name];

/** The files of one folder that bear on each other: by their names, or as companions. */
export class Neighbours {
  /** Pictures, clips and documents. */
  readonly media: string[] = [];
  private companions?: Map<string, string[]>;
  private phoneStills?: Set<string>;
  private stems?: Set<string>;
  private spellings?: Set<string>;

  constructor(readonly realPath: string) {}

  /** Gives whether the file is of a kind that matters. */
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

  /** Darktable writes `a.cr2.xmp`, and Lightroom `a.xmp`. `A.xmp` will do, unless it is `A.cr2`'s. */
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

  /** Whether a text is named after one of the media. */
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
