import assert from "node:assert/strict";
import { test } from "node:test";
import { cappedSizes } from "../../dist/src/site/sizes.js";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400, { texture: 10 });
const policy = (text) => `<meta http-equiv="Content-Security-Policy" content="${text}">`;

test("a page with scripts gets the swap script once, at the end of its head", async () => {
  // @ marks where the script belongs.
  const pages = [
    "<!doctype html><head><title>a > b</title><script src=x.js></script>@\n</head><body><img src=/a.jpg>",
    "\ufeff<!doctype html>@Text<img src=/a.jpg onclick=go()>",
    "\ufeff@<p><script>go()</script>",
    "<noscript><img src=//example.com/p></noscript><meta charset=utf-8>@<a href='javascript:go()'>",
    `${policy("default-src 'none'; script-src &#x27;self&#x27;")}@<img src=/a.jpg><script></script>`,
    `${policy("script-src 'none'")}<img src=/a.jpg><script type="application/ld+json">{}</script>`,
    "<img src=/a.jpg>",
  ];
  const dir = folder({ "site/a.jpg": A });
  for (const [n, page] of pages.entries()) dir.write(`site/p/${n}.html`, page.replace("@", ""));
  const tag = /<script async src="\/(thumbs-\w{10}\.js)" data-thumbs-added><\/script>/;
  const texts = () => pages.map((_, n) => `${dir.read(`site/p/${n}.html`)}`);
  for (const pagesChanged of [7, 0]) {
    const { summary } = await dir.run("html", "site", "--prune");
    assert.deepEqual([summary.site.pagesChanged, summary.pruned], [pagesChanged, []]);
    assert.deepEqual(
      texts().map((text) => text.replace(tag, "@").replace(/ srcset.*=600px"/, "")),
      pages,
    );
    assert.match(`${dir.read(`site/${tag.exec(texts()[0])[1]}`)}`, /MutationObserver/);
  }

  for (const [n, text] of texts().entries())
    dir.write(`site/p/${n}.html`, text.replace("<img src=/a", "<img data-thumbs=off src=/a"));
  await dir.run("html", "site", "--prune");
  assert.deepEqual(
    dir.list("site").filter((path) => !path.endsWith(".html")),
    ["a.jpg"],
  );
  assert.doesNotMatch(texts().join(), /data-thumbs-/);
});

test("a page whose policy would block the script is left alone, and the summary says why", async () => {
  const dir = folder({ "site/a.jpg": A });
  const blocking = [
    "default-src 'unsafe-inline'",
    "script-src 'self' 'strict-dynamic' 'nonce-a'",
    "script-src 'self'; script-src-elem https://example.com",
  ];
  for (const [n, text] of blocking.entries())
    dir.write(`site/${n}.html`, `${policy(text)}<img src=a.jpg><script>go()</script>`);
  const before = dir.tree("site");
  const { stderr } = await dir.thumbs("html", "site");
  assert.match(stderr, /3 left: the page's Content-Security-Policy would block the script/);
  assert.deepEqual(dir.tree("site"), before);
});

test("each length in sizes is capped at the picture's width", () => {
  for (const [sizes, capped] of [
    ["100vw", "min(100vw, 640px)"],
    ["(max-width: 700px) 100vw,700px", "(max-width: 700px) min(100vw, 640px), 640px"],
    [
      "(width < calc(1em + 2px))calc(50vw - max(1em, 2px)), 0",
      "(width < calc(1em + 2px)) min(calc(50vw - max(1em, 2px)), 640px), 0px",
    ],
    ["auto, not (min-width: 9em) 300px ,", "not (min-width: 9em) 300px, min(100vw, 640px)"],
    ["50%", "min(100vw, 640px)"],
  ])
    assert.equal(cappedSizes(sizes, 640), capped);
});
