import assert from "node:assert/strict";
import { test } from "node:test";
import { scanPage } from "../../../dist/src/sources/web/html.js";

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
