import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertCards, assertRefused } from "../../helpers/outcomes.js";
import { CARD, card, png } from "../../helpers/pictures.js";

const svg = (content) =>
  `<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" width="120" height="80">${content}</svg>`;
const quarters = (attributes = (index) => `fill="rgb(${CARD[index]})"`) =>
  CARD.map(
    (_, index) =>
      `<rect x="${60 * (index & 1)}" y="${40 * (index >> 1)}" width="60" height="40" ${attributes(index)}/>`,
  ).join("");
const dataUrl = (type, bytes) =>
  `data:image/${type};base64,${Buffer.from(bytes).toString("base64")}`;
const image = (url, name = "href") => `<image width="120" height="80" ${name}="${url}"/>`;
const assertDrawn = (files) => assertCards(files, "120x80", {}, "-s", 120);

test("an SVG is read in any encoding, with its entities", () => {
  const text = svg(`<!-- é -->${quarters()}`);
  const utf16 = Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${text}`, "utf16le");
  const entities = `<!DOCTYPE svg [<!-- <b's> --><!ENTITY a '${quarters()}'><!ENTITY b "&a;">]>`;
  return assertDrawn({
    "latin1.svg": Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${text}`, "latin1"),
    "little.svg": utf16,
    "big.svg": Buffer.from(utf16).swap16(),
    "zipped.svgz": gzipSync(utf16),
    "entities.svg": entities + svg("&b;"),
  });
});

test("CSS variables take their values, or their fallbacks", () => {
  const definitions = CARD.map((colour, index) => `--c${index}: rgb(${colour});`).join("");
  const dark = "@media (prefers-color-scheme: dark) { :root { --c0: black } }";
  return assertDrawn({
    "sheet.svg": svg(
      `<style>:root{${definitions}}${dark}</style>${quarters((index) => `style="fill:var(--c${index})"`)}`,
    ),
    "attribute.svg": svg(
      `<g style="${definitions}">${quarters((index) => `fill="var(--none, var(--c${index}))"`)}</g>`,
    ),
    "fallback.svg": svg(quarters((index) => `style="fill:var(--none, rgb(${CARD[index]}))"`)),
  });
});

test("embedded pictures are drawn, whatever their format, label or length", async () => {
  const webp = dataUrl("webp", await card().webp({ lossless: true }).toBuffer());
  const long = Buffer.concat([await png(), Buffer.alloc(8 << 20)]);
  await assertDrawn({
    "webp.svg": svg(image(webp, "x:href")),
    "gif.svg": svg(image(dataUrl("gif", await card().gif().toBuffer()))),
    "mislabelled.svg": svg(image(dataUrl("jpg", await png()).replace(/.{40}/g, "$&&#10;"))),
    "nested.svg": svg(image(`data:image/svg+xml,${encodeURIComponent(svg(image(webp)))}`)),
    "long.svgz": gzipSync(svg(image(dataUrl("png", long)))),
    "switch.svg": svg(
      `<switch><foreignObject requiredExtensions="html">text</foreignObject><g>${quarters()}</g></switch>`,
    ),
  });
});

test("what would be drawn wrongly is refused, and named", async () => {
  const cut = (await card(120, 80, { texture: 20 }).png().toBuffer()).subarray(0, 3000);
  await assertRefused({
    "scoped.svg": [
      svg('<style>.a{--c:red}.b{--c:blue}</style><path fill="var(--c)"/>'),
      "UNSUPPORTED",
      /CSS variable.*--c/,
    ],
    "html.svg": [
      svg("<foreignObject><p>A label</p></foreignObject>"),
      "UNSUPPORTED",
      /foreignObject/,
    ],
    "unknown.svg": [
      svg(image(dataUrl("x-emf", "not a picture"))),
      "UNSUPPORTED",
      /embedded picture/,
    ],
    "cut.svg": [svg(image(dataUrl("png", cut))), "CORRUPT"],
    "cut.svgz": [gzipSync(svg(quarters())).subarray(0, 90), "TRUNCATED"],
    "text.svgz": [gzipSync("hello"), "NOT_AN_IMAGE"],
  });
});

test("limits hold for what an SVG embeds or expands to", async () => {
  const large = dataUrl("png", await png(1200, 800));
  const laughs = Array.from(
    { length: 8 },
    (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(20)}">`,
  );
  const megabyte = gzipSync(" ".repeat(1 << 20));
  const tooMany = (content) => [content, "TOO_MANY_PIXELS", /1200×800.*--max-pixels/];
  await assertRefused(
    {
      "image.svg": tooMany(svg(image(large))),
      "filter.svg": tooMany(svg(`<filter><feImage href="${large}"/></filter>`)),
      "nested.svg": tooMany(svg(image(dataUrl("svg+xml", gzipSync(svg(image(large))))))),
      "entity.svg": tooMany(
        `<!DOCTYPE svg [<!ENTITY a "&#100;${large.slice(1)}">]>${svg(image("&a;"))}`,
      ),
      "several.svg": [
        svg(image(dataUrl("png", await png(600, 400))).repeat(3)),
        "TOO_MANY_PIXELS",
        /720000 pixels/,
      ],
      "inflates.svgz": [
        Buffer.concat([gzipSync(svg("")), ...Array(2000).fill(megabyte)]),
        "TOO_LARGE",
        /64 MB/,
      ],
      "laughs.svg": [
        `<!DOCTYPE svg [<!ENTITY e0 "ha">${laughs.join("")}]>${svg("&e8;")}`,
        "TOO_LARGE",
        /64 MB/,
      ],
      "path.svgz": [gzipSync(svg(`<path d="M0 0${"h1".repeat(5e6)}"/>`)), "TOO_LARGE", /markup/],
      "elements.svgz": [gzipSync(svg("<g/>".repeat(600_000))), "TOO_LARGE", /elements/],
    },
    "--max-pixels",
    500_000,
  );
});
