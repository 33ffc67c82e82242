/** What a shard was made from besides the rows that its table lists, as its journal note has it. */
import { join } from "node:path";
import { shortHash } from "../../basics/hash.ts";
import type { Target } from "../../plan/targets.ts";
import type { Inputs } from "../../sources/choose.ts";
import type { Source } from "../../sources/source.ts";
import {
  type Kinship,
  kinshipOf,
  type Marks,
  markOf,
  marksOf,
  marksText,
} from "../../store/marks.ts";

/** All but the two lists are hashes. The first release to write shards wrote none of the optional ones but `stamps`. */
export interface Origin {
  /** Of the input's absolute paths. */
  input: string;
  marks?: string;
  /** Of all that decides what becomes of a row: its picture, and the limits. */
  options: string;
  /** Of all that decides a picture's bytes. */
  pictures?: string;
  /** Of the picture that was asked for, whichever renderer made it. */
  recipe?: string;
  /** Of its files' versions, unless one could not be trusted. */
  stamps?: string;
  /** Of what its URLs were fetched with. It is short, so that no password can be told from it. */
  access?: string;
  decoders: string[];
  /** The keys of the rows that failed, and kept a picture from before. */
  outdated?: string[];
}

export interface Limits {
  minSize?: number;
  maxPixels: number;
  maxBytes: number;
  video: boolean;
  pdf: boolean;
  takeOptedOut: boolean;
}

const hashOf = (value: unknown): string => shortHash(JSON.stringify(value));

/** Makes the origins of a pass's shards, and compares earlier ones with them. */
export class Origins {
  private readonly input: string;
  private readonly marks?: Marks;
  private unsetLimits?: string[];

  constructor(
    { identity, folders = [] }: Pick<Inputs, "identity" | "folders">,
    output: string,
    private readonly target: Target,
    private readonly limits: Limits,
  ) {
    this.input = hashOf(identity);
    // Folders that are named one by one may share their parent with any other.
    const named = folders.map(({ root, folder }) => join(root, folder)).sort();
    const each = (named.length > 0 ? named : [identity].flat()).map((one) => marksOf(one, output));
    if (each.length === 0) return;
    const inodes = each.map(({ inode }) => inode);
    const inode = inodes.includes("") ? "" : markOf(inodes.join());
    this.marks = { inode, places: each.flatMap(({ places }) => places) };
  }

  of(sources: Source[]): Origin {
    const { key, recipe } = this.target;
    const { minSize, maxPixels, maxBytes, video, pdf, takeOptedOut } = this.limits;
    const sidecars = recipe.metadata === "none" ? [] : sources.flatMap(sidecarVersion);
    const suffix = sidecars.length > 0 ? hashOf(sidecars) : "";
    const versions = sources.flatMap((one) =>
      one.version && !one.problem ? [one.id, one.version()] : [],
    );
    const access = sources.flatMap((one) => one.access ?? []);
    return {
      input: this.input,
      marks: this.marks && marksText(this.marks),
      options:
        hashOf([key, minSize, maxPixels, maxBytes, video, takeOptedOut, ...(pdf ? [pdf] : [])]) +
        suffix,
      pictures: hashOf([key, takeOptedOut]) + suffix,
      recipe: hashOf(recipe),
      stamps: versions.includes(undefined) ? undefined : shortHash(versions.join("\0")),
      access: access.length > 0 ? hashOf(access).slice(0, 6) : undefined,
      decoders: [],
    };
  }

  /** A note without `pictures` is of the same ones if it differs only by limits that were not set. */
  hasSamePictures(earlier: Origin, now: Origin): boolean {
    if (earlier.pictures) return earlier.pictures === now.pictures;
    const { minSize, maxPixels, maxBytes, video, takeOptedOut } = this.limits;
    const choices = [
      [minSize, undefined],
      [maxPixels, 1e9],
      [maxBytes, 2e8],
      [video, false],
      [takeOptedOut],
    ];
    this.unsetLimits ??= choices
      .reduce<unknown[][]>(
        (lists, values) => lists.flatMap((list) => values.map((value) => [...list, value])),
        [[this.target.key]],
      )
      .map(hashOf);
    return earlier.options === now.options || this.unsetLimits.includes(earlier.options);
  }

  /** A pipe is never known again. */
  kinshipOf({ input, marks }: Origin): Kinship {
    if (!this.marks) return "other";
    return marks ? kinshipOf(this.marks, marks) : input === this.input ? "same place" : "other";
  }
}

function sidecarVersion(source: Source): string[] {
  try {
    const sidecar = source.companion?.("xmp");
    return sidecar ? [sidecar.version] : [];
  } catch {
    // Its row fails with the cause.
    return [];
  }
}
