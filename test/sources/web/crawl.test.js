import assert from "node:assert/strict";
import { test } from "node:test";
import { scanPage } from "../../../dist/src/sources/web/html.js";
import { folder, until } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { generatedSite, redirect, serve, status } from "../../helpers/web-server.js";

const A = await jpeg(40, 30);
const crawl = (dir, url, ...flags) => dir.run("crawl", url, "out", "--rate", 0, ...flags);
const scan = (html, contentType) =>
  scanPage({ url: new URL("http://site.test/a/page"), bytes: Buffer.from(html), contentType });
const pathsIn = async (...page) =>
  (await scan(...page)).images.map(({ href }) => href.replace("http://site.test/a/", ""));

test("200 pages with cycles give all 1,000 images, and nothing is fetched twice", async (t) => {
  const site = await serve(t, generatedSite(200, 5, A));
  const dir = folder();
  const { code, summary } = await crawl(dir, site.url(), "--save-pages", "pages");
  assert.deepEqual(
    [code, summary.total, dir.list("out").length, dir.list("pages").length],
    [0, 1000, 1000, 200],
  );
  assert.deepEqual(
    [site.requests.length, new Set(site.requests.map(({ url }) => url)).size],
    [1201, 1201],
  );
  assert.ok(site.mostConnections <= 20);
  assert.match(dir.read(`pages/${site.dir}/p/7.html`).toString(), /img\/7-0\.jpg/);
});

test("Ctrl-C and a rerun complete the set", needs("signals"), async (t) => {
  const site = await serve(t, generatedSite(20, 5, A), { latency: 30 });
  const dir = folder();
  const run = dir.start(["crawl", site.url(), "out", "--json"]);
  await until(() => run.files.length >= 3);
  run.child.kill("SIGINT");
  const first = await run.ended;
  assert.deepEqual([first.code, first.summary.failed], [130, 0]);
  const { summary } = await crawl(dir, site.url());
  assert.deepEqual(
    [summary.fresh, summary.total, dir.list("out").length],
    [first.summary.done, 100, 100],
  );
});

test("robots.txt is obeyed, through redirects too", async (t) => {
  const site = await serve(t, {
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": '<a href="/private/page">.</a><img src="/private/a.jpg"><img src="/b.jpg"><a href="/door">.</a>',
    "/door": redirect("/private/other"),
    "/b.jpg": A,
  });
  const { code, summary } = await crawl(folder(), site.url());
  assert.deepEqual(
    [code, summary.done, summary.notes],
    [0, 1, ["robots.txt forbade 3 of the URLs found"]],
  );
  assert.ok(site.requests.every(({ url }) => !url.startsWith("/private")));

  const unsure = await serve(t, { "/robots.txt": status(500), "/": "" });
  assert.deepEqual(
    [(await crawl(folder(), unsure.url(), "--retries", 0)).code, unsure.asked("/")],
    [2, []],
  );
});

test("another host needs --allow-host, at every hop, and gets no --header", async (t) => {
  const other = await serve(t, { "/a.jpg": A, "/b.jpg": A });
  const site = await serve(t, {
    "/": `<img src="${other.url("/a.jpg")}"><img src="/b.jpg">`,
    "/b.jpg": redirect(other.url("/b.jpg")),
  });
  const { outcomes, stderr } = await crawl(folder(), site.url());
  assert.deepEqual([outcomes, other.requests], [{ [site.url("/b.jpg")]: "BLOCKED" }, []]);
  assert.ok(stderr.includes(`left out other hosts (see --allow-host): ${other.host}`));
  assert.equal(
    (await crawl(folder(), site.url(), "--allow-host", other.host, "--header", "X-Key: 1")).summary
      .done,
    2,
  );
  assert.ok(other.requests.every(({ headers }) => !headers["x-key"]));
});

test("an endless calendar ends, and says so", async (t) => {
  const site = await serve(t, (url) =>
    url === "/robots.txt" ? undefined : `<a href="/${Number(url.slice(1)) + 1}">.</a>`,
  );
  assert.match((await crawl(folder(), site.url())).stderr, /stopped at --depth 250/);
  site.requests.length = 0;
  assert.match(
    (await crawl(folder(), site.url(), "--max-pages", 5)).stderr,
    /stopped at --max-pages 5/,
  );
  assert.equal(site.requests.length, 6);
});

test("a lost page is reported, a page reached twice is read once, and a bad start exits 2", async (t) => {
  const site = await serve(t, {
    "/": '<a href="/lost">.</a><a href="/alias">.</a><a href="/b">.</a><a href="/raw">.</a>',
    "/alias": redirect("/b"),
    "/b": "",
    "/raw": A,
  });
  const { outcomes } = await crawl(folder(), site.url());
  assert.deepEqual(
    [outcomes, site.asked("/b").length],
    [{ [site.url("/lost")]: "HTTP_STATUS", [site.url("/raw")]: "done" }, 1],
  );
  const { code, stderr } = await crawl(folder(), site.url("/lost"));
  assert.equal(code, 2);
  assert.match(stderr, /cannot crawl .*404/);
});

test("a first page that forwards, with long headers, to one in Latin-1 is crawled", async (t) => {
  const site = await serve(t, {
    "/": `<META HTTP-EQUIV="Refresh" CONTENT="0; URL='/en'">`,
    "/en": '<meta http-equiv=refresh content="0;/en/home">',
    "/en/home": (response) =>
      response
        .writeHead(200, { "content-type": "text/html; charset=latin1", link: "x".repeat(100_000) })
        .end('<meta http-equiv=refresh content="9;url=/"><img src="/café.jpg">', "latin1"),
    "/caf%C3%A9.jpg": A,
  });
  const { outcomes, summary } = await crawl(folder(), site.url(), "--depth", 0);
  assert.deepEqual(
    [outcomes, summary.notes],
    [{ [site.url("/caf%C3%A9.jpg")]: "done" }, undefined],
  );
});

test("a page that nests too deep is refused, and a long one can be interrupted", async (t) => {
  const site = await serve(t, { "/": '<a href="/deep">', "/deep": "<div>".repeat(300_000) });
  const { files } = await crawl(folder(), site.url());
  assert.deepEqual(files[0].error, {
    code: "TOO_LARGE",
    message: "its elements are nested over 2000 deep",
  });
  const wide = `${"<div>".repeat(1990)}${"<b>.</b><hr>".repeat(9000)}<img src=a.jpg>`;
  assert.deepEqual(await pathsIn(wide), ["a.jpg"]);
  const stop = new AbortController();
  const scanning = scanPage({ url: new URL(site.url()), bytes: Buffer.from(wide) }, () =>
    stop.signal.throwIfAborted(),
  );
  stop.abort();
  await assert.rejects(scanning, { name: "AbortError" });
});

test("robots.txt is followed to another host, read in part if huge, and matched in any spelling", async (t) => {
  const rules = ["/%7Ea", "/~b", "/%63", "/é", "/e[1]", "/f%2Fg"].map(
    (rule) => `Disallow: ${rule}`,
  );
  const other = await serve(t, {
    "/rules": `\ufeffUser-agent: *\n${rules.join("\r\n")}\n${"# padding\n".repeat(300_000)}`,
  });
  const forbidden = ["/~a.jpg", "/%7eb.jpg", "/c.jpg", "/%c3%a9.jpg", "/e[1].jpg", "/f%2fg.jpg"];
  const site = await serve(t, {
    "/robots.txt": redirect(other.url("/rules")),
    "/": [...forbidden, "/f/g.jpg"].map((path) => `<img src="${path}">`).join(""),
    "/f/g.jpg": A,
  });
  const { outcomes, summary } = await crawl(folder(), site.url(), "--header", "X-Key: 1");
  assert.deepEqual(
    [outcomes, summary.notes, other.requests[0].headers["x-key"]],
    [{ [site.url("/f/g.jpg")]: "done" }, ["robots.txt forbade 6 of the URLs found"], undefined],
  );
});

test("a site that signs its links anew on each visit stays fresh, and no signature is shown", async (t) => {
  let visits = 0;
  const signed = (path) => `${path}?X-Amz-Date=${++visits}&X-Amz-Signature=hunter${visits}`;
  const page = () =>
    `<img src="${signed("/a.jpg")}"><img src="${signed("/a.jpg")}"><a href="${signed("/lost")}">`;
  const site = await serve(t, (url) => {
    if (url.startsWith("/?")) return page();
    return url.startsWith("/a.jpg?X-Amz-Date") ? A : undefined;
  });
  const dir = folder();
  for (const expected of ["done", "fresh"]) {
    const { files, outcomes } = await crawl(dir, site.url(signed("/")), "--save-pages", "pages");
    assert.deepEqual(
      [files.length, outcomes, dir.list("pages").length],
      [2, { [site.url("/a.jpg")]: expected, [site.url("/lost")]: "HTTP_STATUS" }, 1],
    );
  }
  const { stderr } = await crawl(dir, site.url(signed("/lost")));
  assert.match(stderr, /cannot crawl \S+\/lost: /);
});
