/** Finds the TrueType and OpenType fonts on this machine, and tells which characters each has. */
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join } from "node:path";
import fastGlob from "fast-glob";
import type { ReadBytes } from "../../containers/tiff.ts";
import { inspect } from "../sharp.ts";

/** A font file. If the file is a collection of several fonts, only the first is used. */
export interface InstalledFont {
  path: string;
  size: number;
  /** The file's name in lower case, which usually starts with the font's family. */
  name: string;
  /** 400 is regular and 700 is bold. */
  weight: number;
  isItalic: boolean;
  /** Where in the file its `cmap` table lies, which maps characters to glyphs. */
  cmapOffset: number;
  has(character: string): boolean;
}

const PLATFORM = { unicode: 0, windows: 3, custom: 4 };

/** The usual font folders of Linux, macOS and Windows. Those that do not exist are skipped. */
function fontFolders(): string[] {
  const { XDG_DATA_HOME, XDG_DATA_DIRS = "", WINDIR, LOCALAPPDATA } = process.env;
  const home = homedir();
  const dataFolders = [
    XDG_DATA_HOME || join(home, ".local/share"),
    "/usr/local/share",
    "/usr/share",
  ];
  const folders = [
    ...[...dataFolders, ...XDG_DATA_DIRS.split(delimiter)].map(
      (data) => data && join(data, "fonts"),
    ),
    join(home, ".fonts"),
    ...["/System", "/", home].map((root) => join(root, "Library/Fonts")),
    WINDIR && join(WINDIR, "Fonts"),
    LOCALAPPDATA && join(LOCALAPPDATA, "Microsoft/Windows/Fonts"),
  ];
  return [...new Set(folders)].filter((folder): folder is string => Boolean(folder));
}

let found: InstalledFont[] | undefined;

/**
 * Returns the usable fonts on this machine. The folders are searched only once in a process, when
 * the first PDF needs a font.
 */
export function installedFonts(): InstalledFont[] {
  const options = { absolute: true, caseSensitiveMatch: false, suppressErrors: true, deep: 8 };
  found ??= fontFolders()
    .flatMap((cwd) => fastGlob.sync("**/*.{ttf,otf,ttc,otc}", { ...options, cwd }).sort())
    .flatMap((path) => {
      try {
        const { size } = statSync(path);
        return inspect(path, size, (read) => readFont(read, path, size)) ?? [];
      } catch {
        // An unreadable or damaged font must not stop the others from being used.
        return [];
      }
    });
  return found;
}

/**
 * Reads a font's weight and slant from its OpenType `OS/2` table, and its characters from its
 * `cmap` table. Returns undefined if PDFium cannot use the font.
 */
function readFont(read: ReadBytes, path: string, size: number): InstalledFont | undefined {
  const header = read(0, 16);
  const start = header.toString("latin1", 0, 4) === "ttcf" ? header.readUInt32BE(12) : 0;
  const directory = read(start + 12, 16 * read(start + 4, 2).readUInt16BE());
  const tables = new Map<string, [offset: number, length: number]>();
  for (let at = 0; at < directory.length; at += 16) {
    const tag = directory.toString("latin1", at, at + 4);
    tables.set(tag, [directory.readUInt32BE(at + 8), directory.readUInt32BE(at + 12)]);
  }
  const [cmap, style] = [tables.get("cmap"), tables.get("OS/2")];
  // A font with no outlines, such as one of colour emoji, is of no use to PDFium.
  if (!cmap || !["glyf", "CFF ", "CFF2"].some((tag) => tables.has(tag))) return undefined;
  const characters = charactersIn(read(...cmap));
  const metrics = style && read(style[0], 64);
  return {
    path,
    size,
    cmapOffset: cmap[0],
    name: basename(path).toLowerCase(),
    weight: metrics?.readUInt16BE(4) ?? 400,
    isItalic: metrics !== undefined && (metrics.readUInt16BE(62) & 1) === 1,
    has(character) {
      const code = character.charCodeAt(0);
      return (characters[code >> 3] & (1 << (code & 7))) !== 0;
    },
  };
}

/**
 * Returns the encoding records of a `cmap` table. Each record holds a platform, an encoding and the
 * offset of one character map.
 */
const recordsOf = (cmap: Buffer): Buffer[] =>
  Array.from({ length: cmap.readUInt16BE(2) }, (_, at) => cmap.subarray(4 + 8 * at, 12 + 8 * at));

const isUnicode = (record: Buffer): boolean =>
  record.readUInt16BE(0) === PLATFORM.unicode ||
  (record.readUInt16BE(0) === PLATFORM.windows && [1, 10].includes(record.readUInt16BE(2)));

/**
 * Returns the bytes of the font file, with every character map disabled except the Unicode maps.
 * Otherwise, for some PDFs, PDFium would prefer the font's old Macintosh map to the PDF's own
 * encoding, and would draw "Ä" for "č".
 */
export function fontData({ path, size, cmapOffset }: InstalledFont): Buffer {
  const bytes = readFileSync(path).subarray(0, size);
  for (const record of recordsOf(bytes.subarray(cmapOffset)))
    if (!isUnicode(record)) record.writeUInt16BE(PLATFORM.custom);
  return bytes;
}

/** Returns one bit for each character up to U+FFFF, set if the font has a glyph for it. */
function charactersIn(cmap: Buffer): Uint8Array {
  const bits = new Uint8Array(0x10000 / 8);
  const add = (first: number, last: number, hasGlyph = (_: number) => true): void => {
    for (let code = first; code <= Math.min(last, 0xfffe); code++)
      if (hasGlyph(code)) bits[code >> 3] |= 1 << (code & 7);
  };
  for (const record of recordsOf(cmap).filter(isUnicode)) {
    const table = cmap.subarray(record.readUInt32BE(4));
    const format = table.readUInt16BE(0);
    if (format === 12) {
      for (let group = 16; group < 16 + 12 * table.readUInt32BE(12); group += 12)
        add(table.readUInt32BE(group), table.readUInt32BE(group + 4));
      break;
    }
    if (format !== 4) continue;
    // Four arrays of this many bytes hold each range's end, start, glyph delta and list offset.
    const bytes = table.readUInt16BE(6);
    for (let end = 14; end < 14 + bytes; end += 2) {
      const [first, listAt] = [table.readUInt16BE(end + 2 + bytes), end + 2 + 3 * bytes];
      const list = table.readUInt16BE(listAt);
      const isListed = (code: number) => table.readUInt16BE(listAt + list + 2 * (code - first)) > 0;
      add(first, table.readUInt16BE(end), list ? isListed : undefined);
    }
  }
  return bits;
}
