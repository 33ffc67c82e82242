/**
 * Describes which input and options a shard was made with. The description is saved in a note in
 * the journal (the record of earlier runs), so that a later run can tell what it may reuse.
 */
import { attempt } from "../../basics/files.ts";
import { shortHash } from "../../basics/hash.ts";
import { versionOf } from "../../basics/version.ts";
import type { Selection } from "../../plan/select.ts";
import type { Target } from "../../plan/targets.ts";
import type { Source } from "../../sources/source.ts";
import type { InputIdentity, InputMarks, InputRelation } from "./inputs.ts";

/**
 * The input and options that a shard was made with. The first release that supported shards saved
 * only `input`, `options`, `stamps` and `decoders`, so the other fields may be missing.
 */
export interface ShardOrigin extends InputMarks {
  /**
   * Hash of the picture options, the renderer's version and the limits in `RowLimits`, such as
   * `maxPixels`.
   */
  options: string;
  /**
   * Hash of everything that decides a picture's bytes. Unlike `options`, it leaves out limits such
   * as `maxPixels`.
   */
  pictures?: string;
  /**
   * Hash of the recipe (size, format and other picture options), without the renderer's version.
   */
  recipe?: string;
  /**
   * Hash of `--min-rating`, `--since`, `--until` and the versions of the sources' XMP sidecars. It
   * is missing if none of the three flags is set.
   */
  selection?: string;
  /**
   * Hash of the sizes and modification times of the source files. It is missing if any file's time
   * cannot be relied on to reveal a later edit, for example because the file was modified a moment
   * ago.
   */
  stamps?: string;
  /**
   * Hash of the URLs' signatures and request headers. The hash is cut short on purpose, so that it
   * cannot help anyone to guess a password.
   */
  access?: string;
  /** The names and versions of the decoders that read the sources. */
  decoders: string[];
  /**
   * The keys (zero-padded row numbers) of the rows that failed, but kept their picture from an
   * earlier run.
   */
  outdated?: string[];
}

/** The options that decide whether a row gets a picture at all. */
export interface RowLimits {
  minSize?: number;
  select?: Selection;
  maxPixels: number;
  maxBytes: number;
  video: boolean;
  pdf: boolean;
  takeOptedOut: boolean;
}

/** The version of sharp that came with the first release of thumbs that supported shards. */
const FIRST_SHARP = "0.35.6";

const hashOf = (value: unknown): string => shortHash(JSON.stringify(value));

/** Describes the shards of this run, and compares stored shards with them. */
export class Origins {
  constructor(
    private readonly identity: InputIdentity,
    private readonly target: Target,
    private readonly limits: RowLimits,
  ) {}

  /**
   * Returns the description of a new shard made from these sources. `earlier` describes the stored
   * shard that the new one will replace.
   */
  of(sources: Source[], earlier?: ShardOrigin): ShardOrigin {
    const { key, recipe } = this.target;
    const { minSize, select, maxPixels, maxBytes, video, pdf, takeOptedOut } = this.limits;
    const keepsMetadata = recipe.metadata !== "none";
    const sidecars = keepsMetadata || select ? sources.flatMap(sidecarVersion) : [];
    const suffix = keepsMetadata && sidecars.length > 0 ? hashOf(sidecars) : "";
    const versions = sources.flatMap((one) =>
      one.version && !one.problem ? [one.id, one.version()] : [],
    );
    const access = sources.flatMap((one) => one.access ?? []);
    return {
      ...this.identity.toRecord(earlier),
      options:
        hashOf([key, minSize, maxPixels, maxBytes, video, takeOptedOut, ...(pdf ? [pdf] : [])]) +
        suffix,
      pictures: hashOf([key, takeOptedOut]) + suffix,
      recipe: hashOf(recipe),
      selection: select && hashOf([select, sidecars]),
      stamps: versions.includes(undefined) ? undefined : shortHash(versions.join("\0")),
      access: access.length > 0 ? hashOf(access).slice(0, 6) : undefined,
      decoders: [],
    };
  }

  relationTo(earlier: ShardOrigin): InputRelation {
    return this.identity.relationTo(earlier, !earlier.pictures);
  }

  /** Whether the stored pictures were made with the same recipe, and by the same renderer too. */
  hasSamePictures(earlier: ShardOrigin, now: ShardOrigin): boolean {
    if (earlier.pictures) return earlier.pictures === now.pictures;
    return earlier.options === now.options || this.wasMadeWith([this.target.key], earlier);
  }

  /** Whether the stored pictures have the size and format that are asked for now. */
  hasSameRecipe(earlier: ShardOrigin, now: ShardOrigin): boolean {
    if (earlier.recipe) return earlier.recipe === now.recipe;
    const keyWith = (sharp: string): string =>
      shortHash(`2/sharp ${sharp}${JSON.stringify(this.target.recipe)}`);
    return this.wasMadeWith([FIRST_SHARP, versionOf("sharp")].map(keyWith), earlier);
  }

  /**
   * Whether an old shard was made with one of `keys`, each of which is a hash of a recipe and a
   * renderer's version. The first release that supported shards did not save the key by itself. It
   * saved a single hash of the key and the limits, such as `maxPixels`. So this method tries to
   * reproduce that hash from each key, with each limit set either to this run's value or to that
   * release's default.
   */
  private wasMadeWith(keys: string[], earlier: ShardOrigin): boolean {
    const { minSize, maxPixels, maxBytes, video, takeOptedOut } = this.limits;
    const choices = [
      keys,
      [minSize, undefined],
      [maxPixels, 1e9],
      [maxBytes, 2e8],
      [video, false],
      [takeOptedOut],
    ];
    return choices
      .reduce<unknown[][]>(
        (lists, values) => lists.flatMap((list) => values.map((value) => [...list, value])),
        [[]],
      )
      .some((list) => hashOf(list) === earlier.options);
  }
}

function sidecarVersion(source: Source): string[] {
  // An error in reading the sidecar is ignored here. The row meets the same error when it is
  // processed, and reports it then.
  const sidecar = attempt(() => source.companion?.("xmp"));
  return sidecar ? [sidecar.version] : [];
}
