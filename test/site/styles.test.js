import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";

const A = await jpeg(600, 400, { texture: 10 });
const html = (dir, ...flags) => dir.run("html", "site", ...flags);
const unhashed = (text) => `${text}`.replace(/-[0-9a-f]{10}\./g, "-#.");
const textOf = (dir, name) => unhashed(dir.read(`site/${name}`));
const fileLike = (dir, name) => dir.list("site").find((path) => unhashed(path) === name);
const sha384 = (bytes) => `sha384-${createHash("sha384").update(bytes).digest("base64")}`;
const countsOf = (left) =>
  Object.fromEntries(Object.entries(left).map(([why, { count }]) => [why, count]));

test("a style sheet gets a hashed copy, in which backgrounds keep their pixels", async () => {
  const main = (part, url) => `@charset "utf-8"; @import '${part}' screen;
/* background: url(../img/é.jpg) */ a::after { content: "background: url(../img/é.jpg)"; cursor: url(../img/é.jpg) }
a { BACKGROUND : URL( "${url}" ), url(data:image/png;base64,AAAA), url(gone.png), url(logo.svg) }`;
  const part = (url) => `@import url(main.css); p { background-image: url(${url}) }`;
  const before = main("part.css", "../img/é.jpg?v=1");
  const page = `<link rel=stylesheet href="css/main.css?v=2" integrity="${sha384(before)}"><link rel=stylesheet href=css/plain.css>`;
  const dir = folder({
    "site/img/é.jpg": await jpeg(2400, 1600, { texture: 10 }),
    "site/a b.jpg": A,
    "site/css/main.css": before,
    "site/css/part.css": part("/a\\ b.jpg"),
    "site/css/plain.css": "p { color: red }",
    "site/index.html": page,
    "logo.png": await png(60, 40),
  });
  const flags = ["-s", "100x", "--aspect", "1:1", "--watermark", "logo.png", "--prune"];
  const { code, summary } = await html(dir, ...flags);
  assert.deepEqual(
    [code, summary.site.backgroundsRewritten, countsOf(summary.site.backgroundsLeft)],
    [0, 2, { "the site has no such file": 1 }],
  );
  const copy = fileLike(dir, "css/main-#.css");
  assert.equal(`${dir.read("site/css/main.css")}`, before);
  assert.equal(textOf(dir, copy), main("part-#.css", "../img/%C3%A9-jpg-2400-#.webp"));
  assert.equal(textOf(dir, fileLike(dir, "css/part-#.css")), part("/a%20b-jpg-600-#.webp"));
  await assertCard(dir.path("site", fileLike(dir, "img/é-jpg-2400-#.webp")), "2400x1600", {
    tolerance: 24,
  });
  const link = ` href="${copy}" integrity="${sha384(dir.read(`site/${copy}`))}"`;
  assert.ok(`${dir.read("site/index.html")}`.includes(link));

  const whole = dir.tree("site");
  assert.deepEqual(
    [(await html(dir, ...flags)).outcomes, dir.tree("site")],
    [{ "a b.jpg": "fresh", "img/é.jpg": "fresh" }, whole],
  );

  dir.write(`site/${copy}`, "p { color: blue }");
  const edited = dir.tree("site");
  assert.equal((await html(dir, ...flags)).summary.errors[0].code, "OUTPUT_EXISTS");
  assert.deepEqual(dir.tree("site"), edited);

  const { pruned } = (await html(dir, "--exclude", "*.jpg", "--prune")).summary;
  assert.equal(textOf(dir, "index.html"), page);
  assert.equal(pruned.length, 4);
  assert.deepEqual(
    dir.list("site").filter((path) => unhashed(path) !== path),
    [copy],
  );
});

test("backgrounds in a page are replaced where they stand, and can be restored", async () => {
  const page = (
    url,
  ) => `<link rel=preload as=image href=a.jpg><style>p { background: url(${url("")} }</style>
<p style="background: url(&quot;${url("&quot;")}"><p data-style=background:url(a.jpg) style=background:url(${url("")}>`;
  const before = page((quote) => `a.jpg${quote})`);
  const dir = folder({ "site/a.jpg": A, "site/index.html": before });
  for (const pagesChanged of [1, 0]) {
    assert.equal((await html(dir)).summary.site.pagesChanged, pagesChanged);
    assert.equal(
      textOf(dir, "index.html").replace(/-[\da-f]{10}\*/g, "-#*"),
      page((quote) => `a-jpg-600-#.webp${quote})/*thumbs-own:a.jpg-#*/`).replace(
        "href=a.jpg",
        '$& imagesrcset="a-jpg-600-#.webp" data-thumbs-added=""',
      ),
    );
  }
  await html(dir, "-f", "jpeg");
  assert.equal(textOf(dir, "index.html"), before);
});

test("CSS stays as it is where a script or a policy depends on it", async () => {
  const style = "<style>p { background: url(a.jpg) }</style>";
  const dir = folder({
    "site/a.jpg": A,
    "site/b.jpg": A,
    "site/light.css": "p { background: url(a.jpg) }",
    "site/theme.js": 'link.href = link.href.endsWith("/light.css") ? "dark.css" : "light.css"',
    "site/index.html": `<link rel=stylesheet href=light.css><style>i { background: url(b.jpg) }</style>`,
    "site/data.html": `<script>hydrate("b.jpg")</script><script type="application/ld+json">"a.jpg"</script>`,
    "site/policy.html": `<meta http-equiv=content-security-policy content="style-src 'self' 'sha256-x'">${style}`,
  });
  const before = dir.tree("site");
  assert.deepEqual(countsOf((await html(dir)).summary.site.backgroundsLeft), {
    "a script names its style sheet": 1,
    "a script names this picture": 1,
    "the page's Content-Security-Policy would block changed CSS": 1,
  });
  assert.deepEqual(dir.tree("site"), before);
});

test("a style sheet with server code, or that an inline handler names, is left as it is", async () => {
  const css = "p { background: url(a.jpg) }";
  const page = `<link rel=stylesheet href=style.php><link rel=stylesheet href=light.css><p onclick="swap('light.css')">`;
  const dir = folder({
    "site/a.jpg": A,
    "site/style.php": `<?php $password = 1 ?>${css}`,
    "site/light.css": css,
    "site/index.html": page,
  });
  assert.equal((await html(dir)).code, 0);
  assert.equal(textOf(dir, "index.html"), page);
  assert.deepEqual(
    dir.list("site").filter((name) => name.endsWith(".css")),
    ["light.css"],
  );
});

test("a background that was typed over the rewritten one is kept, whatever its name", async () => {
  const other = "IMG_20240509123456.jpg";
  const dir = folder({
    "site/a.jpg": A,
    [`site/${other}`]: await jpeg(500, 400, { texture: 10 }),
    "site/index.html": '<p style="background:url(a.jpg)">',
  });
  await html(dir);
  dir.write("site/index.html", `${dir.read("site/index.html")}`.replace(/a-jpg[^)]*/, other));
  await html(dir);
  assert.match(textOf(dir, "index.html"), /url\(IMG_20240509123456-jpg-500-#\.webp\)/);
});

test("a preset's density is not applied to a site, where it would change the boxes", async () => {
  const presets = { all: { size: "200x", density: [1, 2] } };
  const dir = folder({
    "site/a.jpg": A,
    "site/index.html": "<img src=a.jpg>",
    "c.json": JSON.stringify({ presets }),
  });
  await html(dir, "--config", "c.json");
  assert.match(textOf(dir, "index.html"), /srcset="a-jpg-200-#\.webp 200w" sizes="600px"/);
});
