// PDFs: letters in type, and the same scanned at 300 dpi with a photo on the page.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import sharp from "sharp";
import { jpegImage, pdf, scan } from "../../fixtures/pdf.js";
import { shares } from "../tools.js";

const A4 = [595, 842];
const WORDS = "the quick brown fox jumps over a lazy dog and runs far away into autumn woods".split(
  " ",
);
const DISTINCT_SCANS = 5;

function letter(number) {
  const line = (row) =>
    Array.from({ length: 18 }, (_, word) => WORDS[(number + row * 7 + word ** 2) % WORDS.length]);
  const lines = Array.from({ length: 50 }, (_, row) => `(${line(row).join(" ")}) '`);
  return pdf({
    size: A4,
    pages: 4,
    content: `BT /F 18 Tf 70 780 Td (Letter ${number}) Tj /F 11 Tf 14 TL ${lines.join("\n")} ET`,
    page: "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >> >> >>",
  });
}

async function scannedImage(number, photo) {
  const page = execFileSync("pdftoppm", ["-r", "300", "-singlefile", "-png", "-"], {
    input: letter(number),
    maxBuffer: 2 ** 28,
  });
  const input = await sharp(photo).resize(1800, 1000).toBuffer();
  const { data, info } = await sharp(page)
    .composite([{ input, left: 290, top: 2200 }])
    .jpeg({ quality: 80 })
    .toBuffer({ resolveWithObject: true });
  return jpegImage(data, info.width, info.height);
}

async function build({ count, photos, folder }) {
  const images = [];
  for (const photo of photos.slice(0, DISTINCT_SCANS))
    images.push(await scannedImage(images.length, photo));
  return Array.from({ length: count }, (_, number) => {
    const path = join(folder, `${String(number).padStart(6, "0")}.pdf`);
    // Scans come in runs of five, so that each core's share has as many as the others.
    const isScan = number % 10 < 5;
    const options = { size: A4, catalog: `/Copy ${number}` };
    writeFileSync(path, isScan ? scan(images[number % images.length], options) : letter(number));
    return path;
  });
}

/** It takes one file a process, so each core gets a loop. */
const pdftoppm = {
  isInstalled: () => spawnSync("pdftoppm", ["-v"]).status === 0,
  commands: ({ files, output, size }) =>
    shares(files).map((share) => ({
      argv: [
        ...["xargs", "-0", "-n", "2", "pdftoppm", "-singlefile", "-scale-to", size],
        ...["-jpeg", "-jpegopt", "quality=80"],
      ],
      stdin: share.flatMap((file) => [file, join(output, parse(file).name)]).join("\0"),
    })),
};

export const WORKLOADS = {
  pdf: {
    title: "200 PDFs, half text and half scans → 256",
    count: 200,
    formats: "jpg",
    flags: ["--pdf"],
    needs: "pdftoppm",
    build,
    tools: { pdftoppm },
  },
};
