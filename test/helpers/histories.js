// Random histories of changes and runs, with what must hold after each run.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { thumbs } from "batch-thumbs";
import fc from "fast-check";
import sharp from "sharp";
import { BIN, folder } from "./command.js";
import { STEPS, World } from "./history-world.js";
import { serve, status } from "./web-server.js";

const MAX_STEPS = 7;
const KILLER = fileURLToPath(new URL("kill-at.cjs", import.meta.url));
const REFUSALS = ["NAME_COLLISION", "PRUNE_REFUSED", "OUTPUT_EXISTS", "HTTP_STATUS"];

/** An output is told where to go by `location`, and read back by `files`, without `.thumbs/`. */
export const localOutput = {
  location: (world) => world.path("out"),
  async files(location) {
    const entries = existsSync(location)
      ? readdirSync(location, { recursive: true, withFileTypes: true })
      : [];
    const paths = entries
      .filter((one) => one.isFile())
      .map((one) => join(one.parentPath, one.name));
    const keyOf = (path) => relative(location, path).replaceAll(sep, "/");
    const kept = paths.filter((path) => !keyOf(path).startsWith(".thumbs"));
    return Object.fromEntries(kept.map((path) => [keyOf(path), readFileSync(path)]));
  },
};

/** Photos of one colour each, taken at different times, and what a clean run makes of each. */
async function makePictures() {
  const pictures = await Promise.all(
    Array.from({ length: 4 + 3 * MAX_STEPS }, (_, n) =>
      sharp({
        create: {
          width: 24,
          height: 16,
          channels: 3,
          background: { r: 10 * n, g: 255 - 9 * n, b: 90 },
        },
      })
        .withExif({ IFD2: { DateTimeOriginal: `2024:06:15 10:00:${10 + n}` } })
        .jpeg()
        .toBuffer(),
    ),
  );
  const dir = folder(Object.fromEntries(pictures.map((bytes, n) => [`in/${n}.jpg`, bytes])));
  const { results } = await thumbs({
    input: dir.path("in"),
    output: dir.path("out"),
    size: [8, 12],
    format: ["jpeg", "png"],
  });
  const made = new Map();
  for (const { source, outputs } of results)
    for (const { path, width, format } of outputs)
      made.set(dir.read(`out/${path}`).toString("base64"), {
        picture: Number.parseInt(source, 10),
        size: width,
        format,
      });
  assert.equal(made.size, 4 * pictures.length);
  return { pictures, made };
}

function membersOf(tar) {
  const members = {};
  for (let at = 0; tar[at] !== 0; ) {
    const bytes = Number.parseInt(tar.toString("latin1", at + 124, at + 135), 8);
    members[tar.toString("latin1", at, tar.indexOf(0, at))] = tar.subarray(
      at + 512,
      at + 512 + bytes,
    );
    at += 512 * (1 + Math.ceil(bytes / 512));
  }
  return members;
}

/** Every picture in an output, with where it is, whose it says it is, and which it really is. */
function itemsOf(files, world, made) {
  const item = (place, bytes, source, caption) => {
    const facts = made.get(bytes.toString("base64"));
    assert.ok(facts, `${place} is no whole picture`);
    return { place, caption, ...facts, source: world.kind === "list" ? facts.picture : source };
  };
  return Object.entries(files).flatMap(([name, bytes]) => {
    if (/\.(jpg|png)$/.test(name)) return item(name, bytes, name.replace(/_thumb\.\w+$/, ".jpg"));
    const members = name.endsWith(".tar") ? membersOf(bytes) : {};
    return Object.keys(members)
      .filter((one) => /\.(jpg|png)$/.test(one))
      .map((member) => {
        const [json, text] = ["json", "txt"].map((end) =>
          members[member.replace(/\w+$/, end)]?.toString(),
        );
        return item(`${name} ${member}`, members[member], JSON.parse(json).source, text);
      });
  });
}

const keyOf = ({ source, picture }) => `${source} ${picture}`;

/** Whether a run had the right to take a picture away. */
function mayGo(item, after, isOwn, world, { prune, force, tar }) {
  const row = world.input.rows.find(({ source }) => source === item.source);
  if (tar && after.some(({ picture }) => picture === item.picture)) return true;
  if (row && row.picture !== item.picture && (isOwn || (force && !tar))) return true;
  const isOtherKind = item.size !== world.options.size || item.format !== world.options.format;
  const hasNoPlace =
    !row || row.picture !== item.picture || (tar && isOtherKind && world.dead.has(item.picture));
  return prune && hasNoPlace && (isOwn || force);
}

function checkResults({ results, summary, error }, items, world, { tar }, rows) {
  const failures = [
    error ?? [],
    summary?.errors ?? [],
    results.flatMap((one) => one.error ?? []),
  ].flat();
  for (const { code, message } of failures)
    assert.ok(
      (REFUSALS.includes(code) || (world.cited && code === "UNSAFE_OUTPUT")) && message,
      `${code}: ${message}`,
    );
  if (!error && !summary.errors) assert.equal(results.length, rows.length);
  if (world.isPlain && !tar && world.hasFiles && !world.cited) assert.deepEqual(failures, []);
  for (const { source, columns, outputs } of results.filter((one) => one.outputs)) {
    const row = world.input.rows.find(
      (one) =>
        one.source === (world.kind === "list" ? Number.parseInt(columns.caption, 10) : source),
    );
    const place = [outputs[0].path, outputs[0].member ?? []].flat().join(" ");
    const { picture, size, format, caption } = items.find((item) => item.place === place) ?? {};
    assert.deepEqual(
      [picture, size, format],
      [row.picture, world.options.size, world.options.format],
      place,
    );
    if (tar && columns) assert.equal(caption, columns.caption);
  }
  return failures.length === 0;
}

const sometimes = (oneIn) => fc.constantFrom(...Array.from({ length: oneIn }, (_, n) => n === 1));

const HISTORY = fc.record({
  kind: fc.constantFrom("folder", "folder", "list", "table"),
  isTar: fc.boolean(),
  isLinked: fc.boolean(),
  hasIds: sometimes(3),
  keepTimes: fc.boolean(),
  steps: fc.array(
    fc.record({
      step: fc.constantFrom(...STEPS),
      numbers: fc.tuple(fc.nat(11), fc.nat(11)),
      // Several changes can come between two runs.
      ending: fc.oneof(
        { weight: 12, arbitrary: fc.constant("run") },
        { weight: 5, arbitrary: fc.constant("none") },
        { weight: 1, arbitrary: fc.integer({ min: 1, max: 12 }) },
      ),
      prune: fc.boolean(),
      force: sometimes(5),
      // The run is given one file of the folder.
      isSingle: sometimes(8),
      // Before the run, an output is restored from a backup, or a photo is converted onto another.
      aside: fc.constantFrom("none", "none", "none", "restore", "restore", "convert"),
    }),
    { minLength: 2, maxLength: MAX_STEPS, size: "max" },
  ),
});

/** `build` is the release to test: its `thumbs` and its `bin`. Gives how many runs of each kind there were. */
export async function checkHistories(
  t,
  { numRuns, seed, output = localOutput, build = { thumbs, bin: BIN } },
) {
  const { pictures, made } = await makePictures();
  let world;
  const site = await serve(t, (url) => {
    const picture = Number(/token=(\d+)/.exec(url)[1]);
    return world.dead.has(picture) ? status(403) : pictures[picture];
  });
  const counts = { clean: 0, refused: 0, killed: 0 };

  async function runKilled(options, step) {
    world.dir.write("config.json", JSON.stringify(options));
    const args = ["-r", KILLER, build.bin, "--config", world.dir.path("config.json")];
    const child = spawn(process.execPath, args, {
      env: { ...process.env, KILL_AT: step },
      stdio: "ignore",
    });
    const [code] = await once(child, "close");
    if (code === null) counts.killed++;
  }

  /** `thumbs a.jpg b.jpg --force` must keep another photo, and must replace a thumbnail. */
  async function convert(from, to) {
    const [source, other] = [from, to].map((n) => world.row(n));
    const pathOf = (row) => world.path(`${world.input.place}/${row.source}`);
    const options = { input: pathOf(source), force: true, serial: true, size: 8 };
    if (source.picture !== other.picture) await build.thumbs({ ...options, output: pathOf(other) });
    await build.thumbs({ ...options, output: world.path("one.jpg") });
    assert.equal(made.get(readFileSync(world.path("one.jpg"), "base64")).picture, source.picture);
  }

  /** Puts an older version of an output back, with the time that `--keep-times` gave it. Returns its name. */
  function restore(backup, files) {
    const isOlder = (name) => files[name] && !files[name].equals(backup[name]);
    const name = Object.keys(backup).find(isOlder);
    if (name === undefined) return undefined;
    writeFileSync(world.path(`out/${name}`), backup[name]);
    utimesSync(world.path(`out/${name}`), 1e9, 1e9);
    world.isPlain = false;
    return name;
  }

  async function play({ steps, ...traits }) {
    const { kind } = traits;
    const isTar = traits.isTar && kind !== "table";
    const isLocalFolder = output === localOutput && !isTar;
    const keepTimes = traits.keepTimes && isLocalFolder;
    world = new World({ ...traits, keepTimes }, pictures, site);
    /** The first version of each output, and the names of those that were restored from it. */
    const backup = {};
    const restored = new Set();
    let files = {};
    /** The inputs that may count a picture as theirs. */
    const owners = new Map();
    /** The files that a killed run with --force may have begun to replace, with its input. */
    const begun = new Map();
    /** Replacements that a killed run had the right to begin. Any input with the new picture may finish one. */
    const unfinished = new Set();
    const replacementOf = (item) =>
      `${keyOf(item)} ${world.input.rows.find(({ source }) => source === item.source)?.picture}`;
    let before = [];
    const first = { ending: "run", prune: false, force: false };
    for (const [at, { step, numbers, ending: given, prune, force, isSingle, aside }] of [
      first,
      ...steps,
    ].entries()) {
      if (step) world[step](...numbers);
      const ending = at === steps.length ? "run" : given;
      if (ending === "none") continue;
      const { size, format, maxBytes, tar } = world.options;
      if (kind === "list") world.writeList(world.input);
      if (aside === "convert" && world.hasFiles) await convert(...numbers);
      if (aside === "restore" && isLocalFolder) restored.add(restore(backup, files));
      if (!isLocalFolder || !files[world.cited]) world.cited = undefined;
      const cited = world.cited && readFileSync(world.path(`out/${world.cited}`));
      const single =
        isSingle && kind === "folder" && !isTar
          ? world.input.rows.find(({ source }) => !source.includes("/"))
          : undefined;
      const input = join(world.typedInput(), single?.source ?? "");
      world.noteRun(ending === "run" && !single && !world.cited);
      const options = {
        ...(kind === "list" ? { fromList: input, maxBytes, retries: 0, rate: 0 } : { input }),
        ...{ output: output.location(world), size, format, force, serial: true },
        ...(kind === "table" && world.writeTable()),
        ...(isTar && { tar }),
        ...(keepTimes && { keepTimes }),
        ...(world.hasIds && { inputId: world.input.id }),
        prune: prune && !single && (isTar || kind === "folder"),
      };
      const report =
        ending === "run"
          ? await build.thumbs(options).catch((error) => ({ results: [], error }))
          : await runKilled(options, ending);

      assert.deepEqual(...world.sources());
      files = await output.files(options.output);
      for (const [name, bytes] of Object.entries(files)) backup[name] ??= bytes;
      if (cited) assert.ok(cited.equals(files[world.cited]), `the source ${world.cited} changed`);
      const items = itemsOf(files, world, made);
      for (const { caption, picture } of items)
        if (caption) assert.equal(Number.parseInt(caption, 10), picture);
      for (const row of world.input.rows)
        owners.set(keyOf(row), new Set(owners.get(keyOf(row))).add(world.input));
      const kept = new Set(items.map(keyOf));
      for (const item of before.filter(
        (one) => !kept.has(keyOf(one)) && !restored.has(one.place),
      )) {
        if (unfinished.has(replacementOf(item))) continue;
        const isOwn = owners.get(keyOf(item)).has(world.input);
        const rights = { ...options, force: force || begun.get(keyOf(item)) === world.input };
        assert.ok(mayGo(item, items, isOwn, world, rights), `step ${at}: ${item.place} was lost`);
      }
      const isReplaced = (item) => mayGo(item, items, false, world, { force });
      if (!report && !isTar)
        for (const item of items.filter(isReplaced)) begun.set(keyOf(item), world.input);
      for (const item of report || isTar ? [] : items)
        if (mayGo(item, items, owners.get(keyOf(item)).has(world.input), world, { force }))
          unfinished.add(replacementOf(item));
      before = items;
      if (!report) continue;
      const isClean = checkResults(
        report,
        items,
        world,
        options,
        single ? [single] : world.input.rows,
      );
      counts[isClean ? "clean" : "refused"]++;
      if (!isClean || at < steps.length) continue;
      world.dead.clear();
      await build.thumbs({ ...options, output: world.path("clean"), prune: false });
      for (const [name, bytes] of Object.entries(await localOutput.files(world.path("clean"))))
        assert.ok(files[name]?.equals(bytes), `${name} is not that of a clean run`);
    }
    rmSync(world.dir.root, { recursive: true });
  }

  await fc.assert(fc.asyncProperty(HISTORY, play), { seed, numRuns, includeErrorInReport: true });
  return counts;
}
