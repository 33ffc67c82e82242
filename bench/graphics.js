// Screenshots, charts, logos and scans, drawn by Chromium.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { launch } from "../test/helpers/browser.js";
import { psnr } from "./measure.js";

const own = (path) => readFileSync(new URL(`../${path}`, import.meta.url));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("");
const hue = (index, lightness = 45) => `hsl(${(index * 67 + 210) % 360} 70% ${lightness}%)`;
const wave = (x, series) => 0.5 + 0.25 * Math.sin(x / 9 + series) + 0.1 * Math.sin(x * series);

const SENTENCES = [
  "The ferry leaves the north quay at seven, and calls at both islands before noon.",
  "Tickets bought on board cost 2.50 more than those bought at the harbour office.",
  "In winter the late crossing runs only when the wind is under force six.",
  "Bicycles travel free, but a trailer needs a booking (see table 4, overleaf).",
];
const prose = (count, from = 0) => times(count, (index) => `${SENTENCES[(from + index) % 4]} `);

const article = (extra = "") => `
<div style="background:#1f3a5f;color:white;padding:16px 32px;font-size:20px">Island Ferries</div>
<div style="display:flex;gap:40px;padding:24px 32px">
<div style="color:#0b5cd5;line-height:2;flex:none">${times(14, (i) => `<u>Route ${i + 1}</u><br>`)}</div>
<div><h1>Summer timetable</h1>${extra}${times(5, (i) => `<p>${prose(5, i)}<b style="color:${hue(i)}">Changed in May.</b>`)}</div></div>`;

const code = `<body style="background:#1e1f29"><pre style="font-size:15px;line-height:1.45;margin:20px">${times(
  34,
  (line) =>
    `<span style="color:#667">${String(line + 1).padStart(3)}</span> ${"  ".repeat(line % 4)}${prose(
      1,
      line,
    )
      .split(" ")
      .slice(line % 3, 6 + (line % 9))
      .map((word, index) => `<span style="color:${hue(index + word.length, 68)}">${word}</span>`)
      .join(" ")}\n`,
)}</pre>`;

const table = `<table style="border-collapse:collapse;width:96%;margin:2%">${times(
  22,
  (row) =>
    `<tr style="background:${row % 2 ? "#f3f5f8" : "white"}">${times(8, (column) => {
      const change = 200 * wave(row * 3, column + 1) - 100;
      return `<td style="border:1px solid #ccd;padding:6px;color:${change < 0 ? "#d01818" : "#0a7a2f"}">${change.toFixed(2)}`;
    })}`,
)}</table>`;

const chat = `<div style="background:linear-gradient(100deg,#6a3de8,#e8467c);color:white;padding:36px 20px 16px;font-size:22px">Harbour office</div>${times(
  7,
  (i) =>
    `<p style="margin:14px;margin-${i % 2 ? "left" : "right"}:70px;padding:12px;border-radius:16px;box-shadow:0 2px 6px #0003;${i % 2 ? "background:#2b7cf6;color:white" : "background:#eef"}">${prose(1, i)}`,
)}`;

const svg = (width, height, body) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" style="display:block">${body}</svg>`;
const chart = (body) =>
  svg(
    1200,
    750,
    `<text x="80" y="45" font-size="26">Passengers a day</text>${times(7, (i) => `<path d="M80 ${80.5 + i * 100}h1060" stroke="#ddd"/><text x="30" y="${85 + i * 100}">${600 - i * 100}</text>`)}${times(12, (i) => `<text x="${95 + i * 88}" y="710">Week ${i + 1}</text>`)}${body}`,
  );
const lines = times(
  5,
  (series) =>
    `<polyline fill="none" stroke-width="2.5" stroke="${hue(series)}" points="${times(107, (x) => `${80 + x * 10},${680 - 600 * wave(x, series + 1)} `)}"/>`,
);
const bars = times(36, (i) => {
  const height = Math.round(600 * wave(i * 2, (i % 3) + 1));
  return `<rect x="${90 + i * 24 + Math.floor(i / 3) * 16}" y="${680 - height}" width="22" height="${height}" fill="${hue(i % 3)}"/>`;
});
const bubbles = times(
  160,
  (i) =>
    `<circle cx="${100 + i * 6.4}" cy="${680 - 600 * wave(i, (i % 4) + 2)}" r="${6 + (i % 17)}" fill="${hue(i % 4)}" opacity=".55"/>`,
);

export const LOGO = svg(
  1200,
  400,
  `<circle cx="200" cy="200" r="170" fill="#e4572e"/><path d="M90 260l80-130 50 75 30-40 60 95z" fill="white"/>
<text x="410" y="255" font-size="150" font-weight="bold" fill="#17395c" stroke="white" stroke-width="12" paint-order="stroke">Harbour</text>`,
);
const badge = svg(
  1024,
  1024,
  `<linearGradient id="g" x2="1" y2="1"><stop stop-color="#19c2d6"/><stop offset="1" stop-color="#3550e0"/></linearGradient>
<rect x="62" y="62" width="900" height="900" rx="200" fill="url(#g)"/><path d="M250 620h524l-110 150H360zM490 230v350H300zM530 300l180 280H530z" fill="white"/>`,
);

const letter = `<div style="font:17px/1.5 serif;padding:70px;rotate:0.4deg"><h2>Notice to passengers</h2>${times(7, (i) => `<p>${prose(5, i)}`)}</div>`;

/** Paper that is not quite white, and a sensor's noise. */
async function scanned(page) {
  const { data, info } = await sharp(page).greyscale().raw().toBuffer({ resolveWithObject: true });
  let seed = 1;
  const noisy = data.map((value) => {
    seed = (seed * 48271) % 2147483647;
    return 20 + 0.87 * value + (seed % 7);
  });
  return sharp(noisy, { raw: info }).toColourspace("b-w").png().toBuffer();
}
const bilevel = (page) => sharp(page).threshold(150).png({ colours: 2 }).toBuffer();

const hills = `<img width="480" style="float:right;margin-left:20px" src="data:image/jpeg;base64,${own("fixtures/imgs/trip/morning.jpg").toString("base64")}">`;

/** Each is its HTML, width, height and pixel ratio, and what is done to the screenshot. */
const GRAPHICS = {
  "screenshot-article": [article(), 1280, 800, 1],
  "screenshot-illustrated": [article(hills), 1280, 800, 2],
  "screenshot-code": [code, 1100, 780, 1],
  "screenshot-table": [table, 1200, 760, 1],
  "screenshot-phone": [chat, 390, 844, 3],
  "chart-lines": [chart(lines), 1200, 750, 1],
  "chart-bars": [chart(bars), 1200, 750, 1],
  "chart-bubbles": [chart(bubbles), 1200, 750, 2],
  "logo-flat": [LOGO, 1200, 400, 1],
  "logo-gradient": [badge, 1024, 1024, 1],
  "scan-bilevel": [letter, 827, 1169, 3, bilevel],
  "scan-grey": [letter, 827, 1169, 2, scanned],
};

/** Transparency is scored as it looks on a white page. */
export async function psnrOnWhite(file, reference) {
  const onWhite = (input) => sharp(input).flatten({ background: "white" }).raw().toBuffer();
  return psnr(await onWhite(file), await onWhite(reference));
}

const drawn = new Map();

/** Writes them as PNGs, and gives their paths in name order. */
export async function drawGraphics(folder) {
  if (drawn.size === 0) await drawAll();
  mkdirSync(folder, { recursive: true });
  return [...drawn.keys()].sort().map((name) => {
    const path = join(folder, `${name}.png`);
    writeFileSync(path, drawn.get(name));
    return path;
  });
}

async function drawAll() {
  const browser = await launch();
  try {
    for (const [name, [html, width, height, ratio, finish]] of Object.entries(GRAPHICS)) {
      const page = await browser.newPage({ viewport: { width, height }, deviceScaleFactor: ratio });
      await page.setContent(`<style>body{margin:0;font:16px/1.4 sans-serif}</style>${html}`);
      const png = await page.screenshot({ omitBackground: name.startsWith("logo") });
      drawn.set(name, finish ? await finish(png) : png);
      await page.close();
    }
  } finally {
    await browser.close();
  }
}
