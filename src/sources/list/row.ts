/**
 * The row type that every list format is read into, and the functions that find a table's columns.
 */

export type Columns = Record<string, unknown>;

export interface ColumnNames {
  urlColumn?: string;
  captionColumn?: string;
  /** The columns whose text goes into the outputs or their names. */
  usedColumns?: string[];
}

export type ListRow = {
  /** The row's number as a spreadsheet shows it: from 1, and counting the header and empty rows. */
  number: number;
  /** For a table: every cell except the one with the path or URL. */
  columns?: Columns;
  /** The columns whose cells were not UTF-8, and were replaced by null. */
  unreadable?: string[];
} & ({ location: string; problem?: undefined } | { location?: string; problem: string });

export const SAVE_AS_UTF8 = 'save the list as UTF-8 (in Excel, choose "CSV UTF-8")';
/** Decoding puts this character in the place of bytes that are not UTF-8. */
export const UNDECODED = "\ufffd";
const MAX_COLUMNS_SHOWN = 30;

export const isUrl = (text: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(text);

export const urlColumnOf = ({ urlColumn = "url" }: ColumnNames): string => urlColumn;
export const captionColumnOf = ({ captionColumn = "caption" }: ColumnNames): string =>
  captionColumn;

/** Adds a cell to a record. A plain assignment would lose a column that is named `__proto__`. */
export function setColumn(record: Columns, name: string, value: unknown): void {
  if (name === "__proto__") Object.defineProperty(record, name, { value, enumerable: true });
  else record[name] = value;
}

const loose = (name: string): string => name.trim().normalize().toLowerCase();

/** Finds a column by its exact name, or else ignoring letter case and surrounding spaces. */
export const findColumn = (names: string[], wanted: string): string | undefined =>
  names.includes(wanted) ? wanted : names.find((name) => loose(name) === loose(wanted));

/**
 * Throws unless the table has the URL column, and the caption column if `--caption-column` named
 * one.
 */
export function checkColumns(found: string[], wanted: ColumnNames): void {
  const required = [
    ["--url-column", urlColumnOf(wanted)],
    ["--caption-column", wanted.captionColumn],
  ];
  const mayBeGarbled = (name?: string): boolean =>
    name !== undefined && /\P{ASCII}/u.test(name) && findColumn(found, name) === undefined;
  const names = [wanted.urlColumn, wanted.captionColumn, ...(wanted.usedColumns ?? [])];
  if (found.join().includes(UNDECODED) && names.some(mayBeGarbled))
    throw new Error(`its header is not UTF-8; ${SAVE_AS_UTF8}`);
  for (const [flag, name] of required) {
    if (name === undefined || findColumn(found, name) !== undefined) continue;
    // If the table has no header, its first line may hold URLs. They are left out of the message,
    // since they can contain secrets.
    const shown = found.map((one) => (one.includes("://") ? "a URL" : JSON.stringify(one)));
    if (shown.length > MAX_COLUMNS_SHOWN) shown.splice(MAX_COLUMNS_SHOWN, shown.length, "…");
    const advice = found.some((one) => /:\/\/|\.(jpe?g|png|webp)$/i.test(one))
      ? "add a first line that names the columns"
      : `name one with ${flag}`;
    throw new Error(`it has no column "${name}", only ${shown.join(", ") || "none"}; ${advice}`);
  }
}

/**
 * Turns a table's record into a row, or returns undefined if all its cells are blank. If the table
 * spells the caption column differently, such as `Caption`, the row uses the spelling in `wanted`.
 */
export function toRow(number: number, record: Columns, wanted: ColumnNames): ListRow | undefined {
  const isBlank = (value: unknown): boolean =>
    value === null || (typeof value === "string" && value.trim() === "");
  if (Object.values(record).every(isBlank)) return undefined;
  const names = Object.keys(record);
  const url = findColumn(names, urlColumnOf(wanted));
  const caption = findColumn(names, captionColumnOf(wanted));
  const columns: Columns = {};
  for (const name of names)
    if (name !== url)
      setColumn(columns, name === caption ? captionColumnOf(wanted) : name, record[name]);
  const location = url === undefined ? null : record[url];
  return typeof location === "string" && !isBlank(location)
    ? { number, columns, location: location.trim() }
    : { number, columns, problem: `has no URL or path in its "${urlColumnOf(wanted)}" column` };
}

/**
 * Like `toRow`, for a row whose bytes were not all valid UTF-8. Each garbled cell becomes null, so
 * that its text reaches no result or tar shard. The row fails only if the run uses one of the
 * garbled cells.
 */
export function toGarbledRow(
  number: number,
  record: Columns,
  wanted: ColumnNames,
): ListRow | undefined {
  const names = Object.keys(record);
  const unreadable = names.filter((name) => JSON.stringify(record[name]).includes(UNDECODED));
  const nulls = Object.fromEntries(unreadable.map((name) => [name, null]));
  const row = toRow(number, { ...record, ...nulls }, wanted);
  const used = [urlColumnOf(wanted), ...(wanted.usedColumns ?? [])]
    .map((name) => findColumn(names, name))
    .find((name) => name !== undefined && unreadable.includes(name));
  if (used === undefined) return row && { ...row, unreadable };
  const problem = `has a "${used}" cell that is not UTF-8; ${SAVE_AS_UTF8}`;
  return { ...row, number, problem };
}
