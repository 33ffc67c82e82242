import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { thumbsStream } from "batch-thumbs";
import { all, folder, until } from "../../helpers/command.js";
import { assertCard, jpeg, manyJpegs } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { redirect, serve, status } from "../../helpers/web-server.js";

const A = await jpeg();

function fromList(dir, lines, ...flags) {
  dir.write("list.txt", lines.join("\n"));
  return dir.run("--from-list", "list.txt", "out", "--rate", 0, ...flags);
}

test("a list as people save it behaves like a clean one", async () => {
  const dir = folder({ ...all(["a.jpg", "sub/b c.jpg"], A), "notes.txt": "x" });
  const lists = [
    "a.jpg\nsub/b c.jpg\n",
    `\ufeffa.jpg \r\n\r\n"sub/b c.jpg"\r\n./a.jpg\r\n${dir.path("a.jpg")}`,
    ".\n./sub\n./notes.txt\n./a.jpg\r./sub/b c.jpg",
  ];
  for (const text of lists) {
    const { files } = await fromList(dir, [text], "--force");
    assert.deepEqual(files.map(({ outputs }) => outputs[0].path).sort(), [
      "a_thumb.jpg",
      "sub/b c_thumb.jpg",
    ]);
  }
  assert.deepEqual(
    (await fromList(dir, ["a.jpg\0sub/b c.jpg\0"], "-0")).outcomes,
    all(["a.jpg", "sub/b c.jpg"], "fresh"),
  );
  assert.match((await fromList(dir, ["a.jpg\0b.jpg"])).stderr, /use -0/);
  assert.deepEqual((await fromList(dir, ["no.jpg", "ftp://me:hunter2@x/a.jpg"])).outcomes, {
    "no.jpg": "UNREADABLE",
    "ftp://x/a.jpg": "BAD_NAME",
  });
});

test("a path from outside the working folder is still named inside the output", async () => {
  const [dir, far] = [folder(), folder({ "a.jpg": A })];
  await fromList(dir, [far.path("a.jpg")]);
  assert.match(dir.list("out").join(), /^[^.].*case-\w+\/a_thumb\.jpg$/);
});

test("work starts before the list has ended, and Ctrl-C does not wait for its end", async (t) => {
  const run = folder({ "a.jpg": A }).start(["--from-list", "-", "out", "--json"]);
  run.child.stdin.write("a.jpg\n");
  await until(() => run.files.length === 1);
  run.child.kill("SIGINT");
  const { code, summary } = await run.ended;
  await t.test("Ctrl-C gives a summary", needs("signals"), () =>
    assert.deepEqual([code, summary.done], [130, 1]),
  );
});

test("a list is read no faster than it is worked", async () => {
  const files = await manyJpegs(60);
  const dir = folder(files);
  let [read, ended] = [0, 0];
  function* lines() {
    for (const path of Object.keys(files)) {
      read++;
      yield path;
    }
  }
  for await (const _ of thumbsStream({
    input: dir.root,
    fromList: lines(),
    output: dir.path("out"),
    serial: true,
    connections: 2,
  })) {
    assert.ok(read - ended++ <= 4);
  }
  assert.equal(ended, 61);
});

test("names from URLs stay inside, and differ when the URLs do", async (t) => {
  const site = await serve(t, () => A);
  const paths = [
    "/a.jpg",
    "/a.jpg?v=1",
    "/a.jpg?v=2",
    "/a",
    "/",
    "/a.php",
    "/a.heic",
    "/..%2f..%2fb.jpg",
    "/%00/%ff.jpg",
    "/c%20d.jpg",
    `/${"é".repeat(300)}.jpg`,
  ];
  const dir = folder();
  const { summary } = await fromList(dir, [...paths, "/a.jpg#again"].map(site.url));
  assert.deepEqual([summary.total, summary.done, dir.list("out").length], [11, 11, 11]);
  assert.ok(dir.list("out").every((path) => path.startsWith(`${site.dir}/`)));
  for (const name of ["a_thumb.jpg", "c d_thumb.jpg"])
    await assertCard(dir.path("out", site.dir, name), "120x80");
});

test("each bad response fails alone, with its reason", async (t) => {
  const endless = (piece, interval) => (response) => {
    const timer = setInterval(() => response.write(piece), interval);
    response.on("close", () => clearInterval(timer));
  };
  const cases = {
    "/good.jpg": [A, "done"],
    "/zipped.jpg": [
      (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(A)),
      "done",
    ],
    "/moved.jpg": [redirect("/good.jpg"), "done"],
    "/missing.jpg": [undefined, "HTTP_STATUS"],
    "/page.jpg": ["<!doctype html><p>Please sign in", "NOT_AN_IMAGE"],
    "/slow.jpg": [endless("x", 100), "TIMEOUT"],
    "/silent.jpg": [() => {}, "TIMEOUT"],
    "/endless.jpg": [endless(Buffer.alloc(100_000), 1), "TOO_LARGE"],
    "/bomb.jpg": [
      (response) =>
        response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Buffer.alloc(5e6))),
      "TOO_LARGE",
    ],
    "/reset.jpg": [
      (response) =>
        response.writeHead(200, { "content-length": 9999 }).write("x", () => response.destroy()),
      "NETWORK",
    ],
    "/loop.jpg": [redirect("/loop.jpg"), "TOO_MANY_REDIRECTS"],
    "/file.jpg": [redirect("file:///a.jpg"), "BLOCKED"],
    "/later.jpg": [status(500), "HTTP_STATUS"],
  };
  const site = await serve(t, (url) => cases[url][0]);
  const { outcomes } = await fromList(
    folder(),
    Object.keys(cases).map(site.url),
    "--timeout",
    2,
    "--retries",
    1,
    "--max-bytes",
    1e6,
  );
  assert.deepEqual(
    outcomes,
    Object.fromEntries(
      Object.entries(cases).map(([path, [, outcome]]) => [site.url(path), outcome]),
    ),
  );
  assert.deepEqual(
    ["/missing.jpg", "/reset.jpg", "/later.jpg"].map((path) => site.asked(path).length),
    [1, 2, 2],
  );
});

test("the server sees no more connections or requests a second than allowed", async (t) => {
  const site = await serve(t, () => A, { latency: 30 });
  const urls = Array.from({ length: 60 }, (_, index) => site.url(`/${index}.jpg`));
  await fromList(folder(), urls, "--connections", 3);
  assert.deepEqual([site.requests.length, site.connections], [60, 3]);

  site.requests.length = 0;
  await fromList(folder(), urls.slice(0, 41), "--rate", 20);
  // The first request also has to connect, which can make it late.
  assert.ok(site.requests[40].at - site.requests[0].at > 1800);
});

test("Retry-After holds back the whole host, and the rate recovers", async (t) => {
  let isFirst = true;
  const site = await serve(t, () => {
    const answer = isFirst ? status(429, { "retry-after": "1" }) : A;
    isFirst = false;
    return answer;
  });
  const urls = Array.from({ length: 8 }, (_, index) => site.url(`/${index}.jpg`));
  assert.equal((await fromList(folder(), urls, "--connections", 1)).summary.done, 8);
  assert.ok(site.requests[1].at - site.requests[0].at >= 990);

  const closed = await serve(t, () => status(503, { "retry-after": "86400" }));
  const { summary } = await fromList(
    folder(),
    ["/a.jpg", "/b.jpg"].map(closed.url),
    "--connections",
    1,
  );
  assert.deepEqual([summary.failed, closed.requests.length], [2, 1]);
});

test("reruns ask whether a picture has changed", async (t) => {
  let version = "1";
  const B = await jpeg(80, 80);
  const conditional = (header, question, value) => (response, request) =>
    request.headers[question] === value()
      ? response.writeHead(304).end()
      : response.writeHead(200, { [header]: value() }).end(version === "1" ? A : B);
  const site = await serve(t, {
    "/etag.jpg": conditional("etag", "if-none-match", () => `"${version}"`),
    "/date.jpg": conditional(
      "last-modified",
      "if-modified-since",
      () => `Fri, 0${version} Jan 2027 00:00:00 GMT`,
    ),
    "/plain.jpg": A,
  });
  const [dir, urls] = [folder(), ["/etag.jpg", "/date.jpg", "/plain.jpg"].map(site.url)];
  await fromList(dir, urls);
  assert.equal((await fromList(dir, urls)).summary.fresh, 3);
  assert.equal(site.asked("/etag.jpg")[1].headers["if-none-match"], '"1"');
  assert.ok(site.asked("/date.jpg")[1].headers["if-modified-since"]);
  assert.equal((await fromList(dir, urls, "-f", "jpeg,png")).summary.done, 3);
  version = "2";
  assert.equal((await fromList(dir, urls)).summary.done, 2);
  await assertCard(dir.path("out", site.dir, "etag_thumb.jpg"), "80x80");
});

test("secrets go to the origin that was named, and nowhere else", async (t) => {
  const other = await serve(t, { "/b.jpg": A });
  const site = await serve(t, { "/a.jpg": redirect(other.url("/b.jpg")) });
  const dir = folder();
  const urls = ["/a.jpg", "/missing.jpg"].map((path) => `http://me:hunter2@${site.host}${path}`);
  const { stdout, stderr } = await fromList(
    dir,
    urls,
    "--header",
    "X-Key: hunter2",
    "--manifest",
    "--gallery",
    "--verbose",
  );
  const { authorization, "x-key": key } = site.requests[0].headers;
  assert.deepEqual([authorization, key], [`Basic ${btoa("me:hunter2")}`, "hunter2"]);
  assert.deepEqual(
    [other.requests[0].headers.authorization, other.requests[0].headers["x-key"]],
    [undefined, undefined],
  );
  const stored = dir.list(".").filter((path) => path.startsWith("out/"));
  assert.equal(stored.length, 4);
  assert.doesNotMatch([stdout, stderr, ...stored, ...stored.map(dir.read)].join(), /hunter2/);
});
