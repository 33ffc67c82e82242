import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { test } from "node:test";
import { folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { fetchAll, redirect, serve } from "../../helpers/web-server.js";

test("a signed URL is requested whole, stored nowhere, and fresh when signed again", async (t) => {
  const A = await jpeg();
  const site = await serve(t, (url) => {
    if (url.startsWith("/b.jpg")) return redirect("/a.jpg?private=hunter&X-Amz-Signature=hunter");
    return /^\/a.jpg.*Signature=hunter/.test(url) ? A : undefined;
  });
  const dir = folder();
  for (const [round, expected] of ["done", "fresh"].entries()) {
    const urls = ["a", "b", "lost"].map((name) =>
      site.url(`/${name}.jpg?X-Amz-Signature=hunter${round}`),
    );
    const run = await fetchAll(dir, urls, ["--manifest", "--gallery", "--verbose"]).ended;
    assert.deepEqual(run.outcomes, {
      [site.url("/a.jpg")]: expected,
      [site.url("/b.jpg")]: expected,
      [site.url("/lost.jpg")]: "HTTP_STATUS",
    });
    const stored = readdirSync(dir.root, { recursive: true }).filter((path) =>
      /\.(log|json|html)$/.test(path),
    );
    assert.ok(stored.length >= 3);
    assert.doesNotMatch([run.stdout, run.stderr, ...stored.map(dir.read)].join(), /hunter/);
  }
});

test("pictures that differ only by a token each get their own output, and shards hold no secret", async (t) => {
  const widths = { red: 40, green: 50, blue: 60 };
  const pictures = {};
  for (const [token, width] of Object.entries(widths)) pictures[token] = await jpeg(width, 40);
  const site = await serve(t, (url) => pictures[/token=(\w+)/.exec(url)[1]]);
  const secrets = "key=hunter&secret=hunter&auth=hunter&access_key=hunter";
  const urls = [...Object.keys(widths), "lost"].map((token) =>
    site.url(`/api/v1/image?token=${token}&${secrets}`),
  );
  for (const flags of [["--manifest"], ["--tar", 10]]) {
    const dir = folder();
    const { files, stdout, stderr } = await fetchAll(dir, urls, flags).ended;
    const done = files.filter(({ status }) => status === "done");
    assert.deepEqual(done.map(({ width }) => width).sort(), [40, 50, 60]);
    assert.equal(new Set(files.map(({ source }) => source)).size, 4);
    const paths = readdirSync(dir.root, { recursive: true });
    const stored = paths.filter((path) => statSync(dir.path(path)).isFile()).map(dir.read);
    assert.doesNotMatch([stdout, stderr, ...paths, ...stored].join(), /hunter|=green/);
  }
});

test("a URL without a scheme or a host keeps no secret either", async () => {
  const rows =
    "url,page,site\n//cdn.invalid/a.jpg?token=hunter,/post?key=hunter,a.invalid/?auth=hunter\n";
  const dir = folder({ "list.csv": rows });
  const { outcomes, stdout } = await dir.run("--from-list", "list.csv", "out", "--tar", "5");
  assert.deepEqual(Object.values(outcomes), ["BAD_NAME"]);
  assert.doesNotMatch(stdout + dir.read("out/00000.jsonl"), /hunter/);
});
