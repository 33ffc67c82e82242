import assert from "node:assert/strict";
import { test } from "node:test";
import { addressRefusal, isAllowedHost, refusalOf } from "../../../dist/src/sources/web/guard.js";
import { scanPage } from "../../../dist/src/sources/web/html.js";
import { Pace } from "../../../dist/src/sources/web/pace.js";
import { folder, until } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { generatedSite, redirect, serve, status } from "../../helpers/web-server.js";

const A = await jpeg(40, 30);
const crawl = (dir, url, ...flags) => dir.run("crawl", url, "out", "--rate", 0, ...flags);
const scan = (html, contentType) =>
  scanPage({ url: new URL("http://site.test/a/page"), bytes: Buffer.from(html), contentType });
const pathsIn = async (...page) =>
  (await scan(...page)).images.map(({ href }) => href.replace("http://site.test/a/", ""));

test("pictures are found wherever pages put them", async () => {
  const { images, links } = await scan(
    `<BASE href="/base/"><meta property="og:image" content="og.jpg">
    <IMG SRC=plain.jpg?a=1&amp;b=2><img src="small.jpg" srcset="m.jpg 800w, w_1600,q_80/l.jpg 1600w,s.jpg 400w">
    <img srcset="one.jpg, two.jpg 2x"><img src="spinner.gif" data-src="lazy.jpg"><img src="data:image/gif;base64,AA">
    <picture><source srcset="p.webp"><img src="../p.jpg"></picture><video><source src="film.mp4"></video>
    <a href="direct.PNG">.</a><a href="next#part">.</a><a href="mailto:a@b.test">.</a><img src="file:///a.jpg"><img srcset="">
    <!-- <img src="comment.jpg"> --><script>"<img src='script.jpg'>"</script>`,
  );
  const names = [
    "og.jpg",
    "plain.jpg?a=1&b=2",
    "w_1600,q_80/l.jpg",
    "two.jpg",
    "lazy.jpg",
    "p.webp",
    "../p.jpg",
    "direct.PNG",
  ];
  assert.deepEqual(
    images.map(String),
    names.map((name) => new URL(name, "http://site.test/base/").href),
  );
  assert.deepEqual(links.map(String), ["http://site.test/base/next#part"]);
});

test("a public site cannot lead to a private address, however it is spelled", () => {
  const hosts =
    "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [2002:a00:1::]";
  for (const url of hosts.split(" ").map((host) => new URL(`http://${host}/`))) {
    assert.match(refusalOf(url, false), /private/, url.href);
    assert.equal(refusalOf(url, true), undefined);
  }
  for (const host of ["93.184.216.34", "[2606:2800:220:1::]", "site.test"])
    assert.equal(refusalOf(new URL(`https://${host}/`), false), undefined);
  assert.match(refusalOf(new URL("file:///a.jpg"), true), /never/);
  assert.match(addressRefusal(["93.184.216.34", "10.0.0.1"], false), /10\.0\.0\.1/);
});

test("which hosts count as the site", () => {
  const allows = (url, ...hosts) =>
    isAllowedHost(new URL(url), new URL("http://site.test/"), hosts);
  assert.deepEqual(
    [
      allows("https://www.site.test/"),
      allows("http://a.cdn.test/", "*.cdn.test"),
      allows("http://x.test:81/", "x.test:81"),
    ],
    [true, true, true],
  );
  assert.deepEqual(
    [
      allows("http://site.test:81/"),
      allows("http://site.test.x.test/"),
      allows("http://xcdn.test/", "*.cdn.test"),
    ],
    [false, false, false],
  );
});

test("a host's pace is halved by a complaint, and comes back", (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const pace = new Pace(20, 1000);
  for (const _ of [1, 2, 3]) pace.slowDown();
  assert.equal(pace.throttle.rate, 10);
  t.mock.timers.tick(1000);
  for (let answers = 0; answers < 20; answers++) pace.recover();
  assert.equal(pace.throttle.rate, 20);
});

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

test("Ctrl-C and a rerun complete the set", async (t) => {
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

test("a srcset is split as HTML says", async () => {
  const cases = {
    "a.jpg 1x,\nb.jpg\n2x": "b.jpg",
    "a.jpg\r\n\t800w ,b.jpg 400w": "a.jpg",
    "a.jpg,": "a.jpg",
    ", a.jpg,, b.jpg 2x,": "b.jpg",
    "a.jpg 1.5x,b,c.jpg 2x": "b,c.jpg",
    "data:image/gif;base64,AA 2x, a 1x": "a",
  };
  for (const [srcset, expected] of Object.entries(cases))
    assert.deepEqual(await pathsIn(`<img srcset="${srcset}">`), [expected], srcset);
});

test("a page is decoded by its byte order mark, its header, its meta tag or its bytes", async () => {
  const tag = '<img src="café.jpg">';
  const utf16 = Buffer.from(`\ufeff${tag}`, "utf16le");
  const pages = [
    [tag],
    [Buffer.from(tag, "latin1")],
    [Buffer.from(tag, "latin1"), 'text/html; Charset="ISO-8859-1"'],
    [Buffer.from(`<meta charset=latin1>${tag}`, "latin1")],
    [`<meta charset=latin1>${tag}`, "text/html;charset=utf-8"],
    [tag, "text/html; charset=nonsense"],
    [utf16, "text/html; charset=utf-8"],
    [Buffer.from(utf16).swap16()],
  ];
  for (const page of pages) assert.deepEqual(await pathsIn(...page), ["caf%C3%A9.jpg"]);
  const japanese = Buffer.from('<meta charset=shift_jis><img src="\x94L.jpg?q=\x94L">', "latin1");
  assert.deepEqual(await pathsIn(japanese), ["%E7%8C%AB.jpg?q=%94L"]);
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
