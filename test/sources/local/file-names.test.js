import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { all, folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";

const A = await jpeg();
const inFolder = (names) =>
  folder(
    all(
      names.map((name) => `in/${name}`),
      A,
    ),
  );

async function assertKeepPlace(names) {
  const dir = inFolder(names);
  assert.deepEqual((await dir.run("in", "out")).outcomes, all(names, "done"));
  assert.deepEqual(dir.list("out"), names.map((name) => name.replace(/\.\w+$/, "_thumb$&")).sort());
  return dir;
}

test("odd names keep their place", async () => {
  const dir = await assertKeepPlace([
    "model_2.0_0.2.png",
    "Trip (2024)/a.jpg",
    "x{a,b}/a.jpg",
    "photo[1].jpg",
    "B.JPG",
    "C.JPEG",
    "照片.jpg",
    "🙂.jpg",
    "e\u0301.jpg",
    "-dash.jpg",
    "2024.10/a.jpg",
    "{hash}$&.jpg",
    "folder.jpg/a.jpg",
    "!a/b.jpg",
  ]);
  assert.equal((await dir.run("in/Trip (2024)", "trip")).summary.done, 1);
  assert.equal((await dir.run("in/x{a,b}/*.JPG", "glob")).summary.done, 1);
  assert.equal((await dir.run("in/photo[1].jpg", "one")).summary.done, 1);
  assert.equal((await dir.run("in", "some", "--include", "Trip (2024)/**")).summary.done, 1);
});

test("names with a line break or a backslash keep their place", needs("anyCharacter"), () =>
  assertKeepPlace(["line\nbreak/\nb.jpg", "back\\slash/a.jpg"]),
);

test("names that differ only in Unicode form stay apart", needs("unicodeForms"), () =>
  assertKeepPlace(["e\u0301.jpg", "\u00e9.jpg"]),
);

test("names that differ only in letter case stay apart", needs("letterCase"), () =>
  assertKeepPlace(["a.jpg", "A.jpg", "trip/b.jpg", "Trip/b.jpg"]),
);

test("a name with no room for its suffix is reported, and its neighbours are done", async () => {
  const long = `${"n".repeat(250)}.jpg`;
  const { outcomes } = await inFolder(["a.jpg", long]).run("in", "out");
  assert.deepEqual(outcomes, { "a.jpg": "done", [long]: "NAME_TOO_LONG" });
});

test(
  "a name that is not UTF-8 is reported, and its neighbours are done",
  needs("anyBytes"),
  async () => {
    const dir = inFolder(["a.jpg"]);
    const latin1 = (name) =>
      Buffer.concat([Buffer.from(dir.path("in/")), Buffer.from(name, "latin1")]);
    writeFileSync(latin1("caf\xe9.jpg"), A);
    mkdirSync(latin1("\xe9t\xe9"));
    const { outcomes } = await dir.run("in", "out");
    assert.deepEqual(outcomes, {
      "a.jpg": "done",
      "caf\ufffd.jpg": "BAD_NAME",
      "\ufffdt\ufffd": "BAD_NAME",
    });
    execFileSync("rm", ["-r", dir.path("in")]);
  },
);

test("control characters do not reach the terminal", needs("anyCharacter"), async () => {
  const name = "\x1b[31m\x9b\x07\u202e.jpg";
  const dir = folder({ [`in/${name}`]: "no", [`in/ok${name}`]: A });
  for (const flags of [["--dry-run"], ["--verbose"], ["--json"]]) {
    const { stdout, stderr } = await dir.thumbs("in", "out", ...flags);
    assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  }
  assert.equal((await dir.run("in", "out")).outcomes[name], "NOT_AN_IMAGE");
});
