/** How outputs are named, and how two sources are kept from sharing a name. */

import { groupBy } from "../basics/collections.ts";
import { ThumbsError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { looseName, splitName, staysInside } from "../basics/paths.ts";
import { formatOfExtension } from "./extensions.ts";
import type { Format } from "./formats.ts";
import type { Dimensions } from "./geometry.ts";
import { formatByName, possibleFormatByName } from "./input-formats.ts";

const TOKEN = /\{(\w*|column:[^{}]+)\}/g;
const COLUMN = "column:";
const EARLY_TOKENS = ["dir", "name", "ext", "srcext", "size", "preset"] as const;
/**
 * The tokens whose values are known only after rendering. Until then, a path holds the token's name
 * between two NUL characters, which cannot occur in a file name. Such an unfinished path is called
 * a pattern.
 */
const LATE_TOKENS = ["width", "height", "hash", "date"] as const;
const LATE_TOKEN = /\0(\w+)\0/g;
/** How many hex digits of an output's hash `{hash}` puts in its name. */
export const HASH_LENGTH = 10;

type EarlyValues = Record<(typeof EARLY_TOKENS)[number], string>;

/** The columns that a template's `{column:…}` tokens name. */
export const columnsIn = (template = ""): string[] =>
  [...template.matchAll(TOKEN)].flatMap(([, token]) =>
    token.startsWith(COLUMN) ? token.slice(COLUMN.length) : [],
  );

function cellOf(columns: Record<string, unknown> = {}, wanted: string): string {
  const names = Object.keys(columns);
  const name = names.includes(wanted)
    ? wanted
    : names.find((one) => looseName(one.trim()) === looseName(wanted.trim()));
  if (name === undefined)
    throw new ThumbsError(
      "BAD_OPTION",
      `the name template needs a column that the row lacks: "${wanted}"; it has ${names.join(", ") || "only its URL"}`,
    );
  const cell = typeof columns[name] === "object" ? "" : String(columns[name]).trim();
  if (cell === "") throw new ThumbsError("BAD_NAME", `its "${name}" cell holds no name`);
  return safePart(cell);
}

/** Checks a name template. If it is not valid, returns what was expected, for the error message. */
export function templateProblem(
  template: string,
  formats: (Format | "auto")[],
): string | undefined {
  const tokens: string[] = [...EARLY_TOKENS, ...LATE_TOKENS];
  const isKnown = (token: string): boolean => tokens.includes(token) || token.startsWith(COLUMN);
  if ([...template.matchAll(TOKEN)].some(([, token]) => !isKnown(token))) {
    return `only the tokens ${tokens.map((token) => `{${token}}`).join(" ")} {column:name}`;
  }
  if (!staysInside(template.replace(/^\.\//, "")) || template.includes("\\")) {
    return "a name inside the output folder, with / between its parts";
  }
  const literal = formatOfExtension(splitName(template).extension);
  const agrees = template.endsWith(".{ext}") || formats.every((format) => format === literal);
  return agrees ? undefined : "a template that ends in .{ext}";
}

/**
 * Compiles a name template to a function that returns an output's path. Tokens that are known only
 * after rendering, such as `{width}`, are left unfilled in that path.
 */
export function patternMaker(
  template: string,
): (values: EarlyValues, columns?: Record<string, unknown>) => string {
  // Splitting at the tokens gives literal text at even indexes and token names at odd ones.
  const parts = template.replace(/^\.\//, "").split(TOKEN);
  return (values, columns) => {
    let path = parts[0];
    for (let at = 1; at < parts.length; at += 2) {
      const token = parts[at];
      const value =
        values[token as keyof EarlyValues] ??
        (token.startsWith(COLUMN) ? cellOf(columns, token.slice(COLUMN.length)) : `\0${token}\0`);
      path += value + parts[at + 1];
    }
    // An empty {dir} leaves a leading or doubled slash, which is removed here.
    return path[0] === "/" || path.includes("//") ? path.replace(/(^|\/)\/+/g, "$1") : path;
  };
}

type LateToken = (typeof LATE_TOKENS)[number];

export const hasLateTokens = (pattern: string): boolean => pattern.includes("\0");
export const hasToken = (pattern: string, token: LateToken): boolean =>
  pattern.includes(`\0${token}\0`);

export function toPath(
  pattern: string,
  { width, height, hash }: Dimensions & { hash: string },
  source?: { taken?: string },
): string {
  const day = /^\d{4}-\d\d-\d\d/.exec(source?.taken ?? "")?.[0] ?? "undated";
  // If the capture time is known only in UTC, the local date may have been different. So the date
  // is marked with "-UTC".
  const date = source?.taken?.endsWith("Z") ? `${day}-UTC` : day;
  const values = { width, height, hash: hash.slice(0, HASH_LENGTH), date };
  return pattern.replace(LATE_TOKEN, (_, token: LateToken) => String(values[token]));
}

export const showPattern = (pattern: string): string => pattern.replace(LATE_TOKEN, "{$1}");

/**
 * Normalises a path, so that two paths give the same string if the output's file system treats them
 * as the same file (for example, by ignoring letter case).
 */
export type Fold = (path: string) => string;

/** Records which source has claimed each output name. */
export class Claims {
  private readonly owners = new Map<string, string>();
  /**
   * Claimed names that have capitals or an unusual Unicode form, grouped by their lower-case,
   * normalised form (`looseName`).
   */
  private readonly spellings = new Map<string, string[]>();

  /** `fold` is consulted only for names that differ in nothing but case or Unicode form. */
  constructor(private readonly fold: Fold) {}

  ownerOf(path: string): string | undefined {
    const owner = this.owners.get(path);
    if (owner !== undefined) return owner;
    const key = looseName(path);
    const isTwin = (other: string): boolean =>
      this.owners.has(other) && this.fold(other) === this.fold(path);
    const twin = key !== path && isTwin(key) ? key : this.spellings.get(key)?.find(isTwin);
    return twin === undefined ? undefined : this.owners.get(twin);
  }

  /** Claims a name for `owner`. If another owner already has it, returns that owner. */
  claim(path: string, owner: string): string | undefined {
    const current = this.ownerOf(path);
    if (current !== undefined) return current === owner ? undefined : current;
    this.owners.set(path, owner);
    const key = looseName(path);
    if (key !== path) this.spellings.set(key, this.spellings.get(key)?.concat(path) ?? [path]);
    return undefined;
  }
}

/**
 * The most characters in a file or folder name that is not plain ASCII. File systems allow 255
 * bytes in a name. Even at four bytes a character, this limit leaves room for a suffix with
 * `_thumb` and a size.
 */
const LONGEST_PART = 50;
const LONGEST_ASCII_PART = 180;
/**
 * Matches what is not safe in a file name on some system: control and reserved characters, a
 * leading dot, a trailing dot or space, and Windows' device names.
 */
const UNSAFE = /[\p{Cc}<>:"/\\|?*\ufffd]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/giu;

/** Turns any text into a file or folder name that is safe on every system. */
export function safePart(text: string): string {
  const safe = text.replace(UNSAFE, "_");
  const cut = /^[ -~]*$/.test(safe)
    ? safe.slice(0, LONGEST_ASCII_PART)
    : [...safe].slice(0, LONGEST_PART).join("");
  return cut || "_";
}

/**
 * Returns the file's name with a hash appended. It is used as `{name}` when all of a source's
 * simpler names are taken.
 */
export const uniqueName = (file: string, id = file): string =>
  `${file}~${shortHash(id).slice(0, 8)}`;

/**
 * Finds the images in one folder whose outputs would have the same name, and chooses a new `{name}`
 * for them. For example, a.jpg and a.png clash when both are converted to WebP. The returned map
 * has an entry only for each output that is renamed. A key is the source's file name, a slash and
 * the output's extension, as in `a.png/webp`.
 */
export function distinctNames(
  files: readonly string[],
  outputExtensions: (sourceExtension: string) => string[],
  fold: Fold,
): Map<string, string> {
  const renamed = new Map<string, string>();
  // Two output names can clash only if the sources' names agree up to their first dot.
  for (const family of groupBy(files, familyOf).values()) {
    if (family.length > 1) settleFamily(family.sort(), outputExtensions, fold, renamed);
  }
  return renamed;
}

export const familyOf = (file: string): string => looseName(file.replace(/\..*/s, ""));

/**
 * Returns a file's rank, which depends on its format. When files differ only in their extension,
 * the file with the lowest rank keeps the usual output name. From low to high, the order is: still
 * picture, RAW file, video, PDF.
 */
export const rankOf = (file: string): number =>
  ["raw", "video", "pdf"].indexOf((formatByName(file) ?? possibleFormatByName(file))?.name ?? "");

function settleFamily(
  files: string[],
  outputExtensions: (sourceExtension: string) => string[],
  fold: Fold,
  renamed: Map<string, string>,
): void {
  const requests = files.flatMap((file) => {
    const { name, extension: own } = splitName(file);
    return [...new Set(outputExtensions(own))].map((extension) => ({
      file,
      name,
      extension,
      rank: rankOf(file),
      keepsFormat: own.toLowerCase() === extension.toLowerCase(),
      isContested: false,
    }));
  });
  requests.sort((a, b) => a.rank - b.rank || Number(b.keepsFormat) - Number(a.keepsFormat));

  const plainNames = new Claims(fold);
  for (const [index, request] of requests.entries()) {
    const owner = plainNames.claim(
      `${request.name}.${request.extension.toLowerCase()}`,
      `${index}`,
    );
    const rival = requests[Number(owner)];
    if (!rival || rival.file === request.file) continue;
    request.isContested = true;
    rival.isContested ||= rival.rank === request.rank;
  }

  const claims = new Claims(fold);
  for (const { file, name, extension, keepsFormat, isContested } of requests) {
    const needsSuffix = isContested && !keepsFormat;
    const choices = needsSuffix ? [file] : [name, file];
    const chosen =
      choices.find((choice) => claims.claim(`${choice}.${extension}`, file) === undefined) ??
      uniqueName(file);
    if (chosen !== name) renamed.set(`${file}/${extension}`, chosen);
  }
}
