import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { all, folder, until } from "../../helpers/command.js";
import { assertCard, jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { serve } from "../../helpers/web-server.js";

const A = await jpeg();

test("columns travel into the results, and cells are never requested as URLs", async (t) => {
  const site = await serve(t, () => A);
  const url = site.url("/a.jpg");
  const dir = folder({
    "b.jpg": A,
    "t.csv": `Link,alt,n\n${url},a cat,1\nb.jpg,a dog,2\nb.jpg,a pup,3\n,none,4`,
    "tabs.txt": `b.jpg\n${url}\ta cat\n`,
  });
  const missing = await dir.run("--from-list", "t.csv", "out");
  assert.deepEqual([missing.code, existsSync(dir.path("out"))], [2, false]);
  assert.match(missing.stderr, /t\.csv: it has no column "url", only "Link", "alt", "n"/);

  const { files, code } = await dir.run("--from-list", "t.csv", "out", "--url-column", "link");
  assert.equal(code, 1);
  assert.deepEqual(
    files.map(({ source, error, columns }) => [columns.n, source, columns.alt, error?.code]).sort(),
    [
      ["1", url, "a cat", undefined],
      ["2", "b.jpg", "a dog", undefined],
      ["3", "row 4", "a pup", "DUPLICATE"],
      ["4", "row 5", "none", "BAD_ROW"],
    ],
  );
  await assertCard(dir.path("out", site.dir, "a_thumb.jpg"), "120x80");
  assert.deepEqual((await dir.run("--from-list", "tabs.txt", "out")).outcomes, {
    "b.jpg": "fresh",
    "row 2": "BAD_ROW",
  });
  assert.equal(site.requests.length, 1);
});

test("a table that Excel saved as Windows-1252 fails only where a used cell has an accent", async () => {
  const csv =
    "url;sku;caption;Größe\r\na.jpg;A1;a cat;Café\r\n\r\nb.jpg;Bé;a dog;1\r\nc.jpg;C;née;2\r\né.jpg;D;x;3\r\n";
  const dir = folder({
    ...all(["a.jpg", "b.jpg", "c.jpg", "é.jpg"], A),
    "t.csv": Buffer.from(csv, "latin1"),
  });
  const failures = ({ files }) => files.flatMap(({ error }) => error?.message ?? []).sort();
  const failure = (row, column) =>
    `row ${row} has a "${column}" cell that is not UTF-8; save the list as UTF-8 (in Excel, choose "CSV UTF-8")`;

  const plain = await dir.run("--from-list", "t.csv", "plain");
  assert.deepEqual([plain.summary.done, failures(plain)], [3, [failure(6, "url")]]);
  assert.match(plain.summary.notes.join(), /in row 2, so they were left empty.*CSV UTF-8/);
  assert.equal(plain.files.find(({ source }) => source === "b.jpg").columns.sku, null);
  const named = await dir.run("--from-list", "t.csv", "named", "--name", "{column:SKU}.{ext}");
  assert.deepEqual(failures(named), [failure(4, "sku"), failure(6, "url")]);
  assert.deepEqual(dir.list("named"), ["A1.jpg", "C.jpg"]);
  const shards = await dir.run("--from-list", "t.csv", "shards", "--tar", 9);
  assert.deepEqual(failures(shards), [failure(5, "caption"), failure(6, "url")]);
  const header = await dir.run("--from-list", "t.csv", "sized", "--name", "{column:Größe}.{ext}");
  assert.equal(header.code, 2);
  assert.match(header.stderr, /its header is not UTF-8.*CSV UTF-8/);
});

test("every message numbers a row as the spreadsheet does", async () => {
  const csv = 'sep=;\nurl;sku;note\n\na.jpg;x;"two\nlines"\n;y;\nb.jpg;x;\n';
  const dir = folder({ "a.jpg": A, "b.jpg": A, "t.csv": csv });
  const { files } = await dir.run("--from-list", "t.csv", "out", "--name", "{column:sku}.{ext}");
  const messages = files.flatMap(({ error }) => error?.message ?? []).join("\n");
  assert.match(messages, /^row 4 has no URL/m);
  assert.match(messages, /row 3 \(a\.jpg\)/);
  assert.doesNotMatch(messages, /entry/);
});

test(
  "a named pipe is read, and one signal ends the wait for its writer",
  needs("fifos", "proc", "signals"),
  async () => {
    const dir = folder({ "a.jpg": A });
    execFileSync("mkfifo", [dir.path("pipe")]);
    const hasOpened = ({ child }) => {
      const fds = `/proc/${child.pid}/fd`;
      try {
        return readdirSync(fds).some((fd) => readlinkSync(`${fds}/${fd}`) === dir.path("pipe"));
      } catch {
        return false;
      }
    };
    for (const [signal, code] of Object.entries({ SIGTERM: 143, SIGINT: 130 })) {
      const run = dir.start(["--from-list", "pipe", "out"]);
      await until(() => hasOpened(run));
      run.child.kill(signal);
      assert.equal((await run.ended).code, code);
    }
    const run = dir.start(["--from-list", "pipe", "out", "--json"]);
    await until(() => hasOpened(run));
    writeFileSync(dir.path("pipe"), "a.jpg\n");
    assert.deepEqual((await run.ended).outcomes, { "a.jpg": "done" });
  },
);
