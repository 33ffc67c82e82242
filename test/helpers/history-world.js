// The things that a random history changes: folders of pictures, tables, lists of links, and the project's place.
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { basename } from "node:path";
import { folder } from "./command.js";
import { toCsv } from "./shards.js";

const NAMES = ["a.jpg", "b.jpg", "c.jpg", "d.jpg", "trip/a.jpg", "trip/e.jpg", "z.jpg"];

/** Each input has rows of `{ source, picture }`, where a picture is its number in `pictures`. */
export class World {
  dir = folder();
  project = "p0";
  inputs = [];
  dead = new Set();
  options = { size: 8, format: "jpeg", maxBytes: 1e6, tar: 2 };
  signature = 0;
  /** Nothing has happened that could make an input hard to know again. */
  isPlain = true;
  unused = 0;
  /** The rows that the output is sure to know, and whether the input has been copied since the last run. */
  settled = [];
  isCopied = false;
  releases = 0;
  tableName = "table.csv";
  /** An earlier output that the table names as a source, in a row that a filter leaves out. */
  cited;

  /** `traits` are the history's `kind`, `isLinked`, `hasIds` and `keepTimes`. */
  constructor(traits, pictures, site) {
    Object.assign(this, traits, { pictures, site });
    this.hasFiles = this.kind !== "list";
    this.begin("in", this.isLinked);
    for (const n of [0, 1, 2, 3]) this.add(n, n);
  }

  path(place) {
    return this.dir.path(this.project, place);
  }

  begin(place, isLinked) {
    this.input = { place, isLinked, rows: [], id: `input ${this.inputs.length}` };
    this.inputs.push(this.input);
    if (this.hasFiles) mkdirSync(this.path(place), { recursive: true });
  }

  put(name, picture, at = 0) {
    const source = this.kind === "list" ? picture : name;
    const rows = this.input.rows.filter((row) => row.source !== source);
    rows.splice(at % (rows.length + 1), 0, { source, picture, wording: 0 });
    this.input.rows = rows;
    if (!this.hasFiles) return;
    this.dir.write(`${this.project}/${this.input.place}/${name}`, this.pictures[picture]);
    // An editor may keep a file's time, and then every version of its output has the same one.
    if (this.keepTimes) utimesSync(this.path(`${this.input.place}/${name}`), 1e9, 1e9);
  }

  row(n) {
    return this.input.rows[n % this.input.rows.length];
  }

  add(n, at) {
    this.put(NAMES[n % NAMES.length], this.unused++, at);
  }

  edit(n) {
    if (this.kind === "list") this.row(n).wording++;
    else this.put(this.row(n).source, this.unused++);
  }

  copy(n, to) {
    this.put(NAMES[to % NAMES.length], this.row(n).picture, to);
  }

  rename(n, to) {
    const row = this.row(n);
    this.copy(n, to);
    if (this.input.rows.includes(row)) this.remove(this.input.rows.indexOf(row));
  }

  remove(n) {
    const row = this.row(n);
    if (this.input.rows.length === 1) return;
    this.input.rows = this.input.rows.filter((one) => one !== row);
    if (this.hasFiles) rmSync(this.path(`${this.input.place}/${row.source}`));
  }

  /** Another camera card at the same mount point, or another list at the same path. */
  swap(n, at) {
    const { place, isLinked } = this.input;
    this.putAside(this.input);
    this.begin(place, isLinked);
    for (const name of [n, n + 1, at]) this.add(name, 0);
  }

  /** Another input elsewhere, with copies of some of this one's pictures and one of its own. */
  select(n, name) {
    const rows = this.input.rows.filter((_, at) => at !== n % 5);
    this.begin(`selects-${this.inputs.length}`);
    for (const [at, { source, picture }] of rows.entries()) this.put(source, picture, at);
    this.add(name, name);
    this.isPlain = false;
  }

  /** Goes back to an earlier input, at the place that it had. */
  back(n) {
    const input = this.inputs[n % this.inputs.length];
    if (input.home) {
      const occupant = this.inputs.find(({ place }) => place === input.home);
      if (occupant) this.putAside(occupant);
      renameSync(this.path(input.place), this.path(input.home));
      Object.assign(input, { place: input.home, home: undefined });
    }
    this.input = input;
  }

  putAside(input) {
    if (this.kind === "list") this.writeList(input);
    const place = `aside-${this.inputs.indexOf(input)}`;
    renameSync(this.path(input.place), this.path(place));
    Object.assign(input, { place, home: input.place });
    this.isPlain = false;
  }

  /** A checkout elsewhere, where every inode is new. */
  move() {
    if (this.kind === "list") this.writeList(this.input);
    const from = this.path("");
    this.project += "0";
    cpSync(from, this.path(""), { recursive: true });
    rmSync(from, { recursive: true });
    this.isPlain &&= this.hasIds;
  }

  /** A new release of the same input in another folder. Only a link or an id can show that it is the same. */
  release() {
    if (!this.hasFiles || !(this.input.isLinked || this.hasIds)) return;
    const from = this.path(this.input.place);
    this.input.place = `release-${this.releases++}`;
    cpSync(from, this.path(this.input.place), { recursive: true, preserveTimestamps: true });
    rmSync(from, { recursive: true });
    this.isCopied = true;
  }

  renameTable() {
    this.tableName = `new-${this.tableName}`;
  }

  cite(n) {
    if (this.kind === "table") this.cited = this.row(n).source.replace(".jpg", "_thumb.jpg");
  }

  /** The input's path as the user would type it for the next run. */
  typedInput() {
    const { place, isLinked } = this.input;
    if (!isLinked || !this.hasFiles) return this.path(place);
    rmSync(this.path("current"), { force: true });
    symlinkSync(this.path(place), this.path("current"), "junction");
    return this.path("current");
  }

  /** Call this before each run. `isWhole` says that the run will reach every row. */
  noteRun(isWhole) {
    const unchanged = this.settled.filter((row) => this.input.rows.includes(row));
    if (this.isCopied && !this.hasIds && unchanged.length === 0) this.isPlain = false;
    this.settled = isWhole ? [...this.input.rows] : unchanged;
    if (isWhole) this.isCopied = false;
  }

  /** Writes a table that names each output in a cell, and returns the options for a run over it. */
  writeTable() {
    const lines = this.input.rows.map(({ source }) => `${source},${basename(source, ".jpg")}`);
    if (this.cited) lines.push(`../out/${this.cited},cited`);
    this.dir.write(`${this.project}/${this.tableName}`, ["url,sku", ...lines].join("\n"));
    const name = "{dir}/{column:sku}_thumb.{ext}";
    return { fromList: this.path(this.tableName), name, exclude: "*_thumb.jpg" };
  }

  change(n) {
    const values = { size: [8, 12], format: ["jpeg", "png"], maxBytes: [1e6, 2e6], tar: [2, 3] };
    const [key, [first, second]] = Object.entries(values)[n % 4];
    this.options[key] = this.options[key] === first ? second : first;
  }

  expire(n) {
    for (const { picture } of n % 3 ? [this.row(n)] : this.input.rows) this.dead.add(picture);
  }

  signAgain() {
    this.signature++;
    this.dead.clear();
  }

  writeList({ place, rows }) {
    const signature = `X-Amz-Signature=${this.signature}&X-Amz-Date=${this.signature}`;
    const urlOf = (picture) => this.site.url(`/api/v1/image?token=${picture}&${signature}`);
    const table = rows.map(({ picture, wording }) => [urlOf(picture), `${picture} ${wording}`]);
    this.dir.write(`${this.project}/${place}`, toCsv(table));
  }

  /** Each folder's files as they are on the disk, and as they should be. */
  sources() {
    const inputs = this.hasFiles ? this.inputs : [];
    const found = inputs.map(({ place }) =>
      readdirSync(this.path(place), { recursive: true })
        .filter((name) => name.endsWith(".jpg"))
        .map((name) => {
          const bytes = readFileSync(this.path(`${place}/${name}`));
          return `${name.replaceAll("\\", "/")} ${this.pictures.findIndex((one) => one.equals(bytes))}`;
        })
        .sort(),
    );
    const expected = inputs.map(({ rows }) =>
      rows.map((row) => `${row.source} ${row.picture}`).sort(),
    );
    return [found, expected];
  }
}

export const STEPS = [
  "add",
  "edit",
  "copy",
  "rename",
  "remove",
  "swap",
  "select",
  "back",
  "move",
  "change",
  "expire",
  "signAgain",
  "release",
  "renameTable",
  "cite",
];
