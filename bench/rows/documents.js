// Two rows of PDFs. `pdf` makes its own: typed letters, and the same scanned at 300 dpi with a
// photo on the page. `realPdf` takes those in the folder `pdf` under --media.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import sharp from "sharp";
import { jpegImage, pdf, scan } from "../../fixtures/pdf.js";
import { inspect } from "../outputs.js";
import { shares } from "../tools.js";

const A4 = [595, 842];
const WORDS = "the quick brown fox jumps over a lazy dog and runs far away into autumn woods".split(
  " ",
);
const DISTINCT_SCANS = 5;
/** thumbs draws a page this large and shrinks it to 256 px, so pdftoppm draws it this large too. */
const DRAWN_SIZE = "1024";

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

/** A PDF that is locked or has no first page would fail the row, so it is left out. */
function hasFirstPage(path) {
  const { status, stdout } = spawnSync("pdfinfo", [path], { encoding: "latin1" });
  return status === 0 && /^Page size: +[1-9]/m.test(stdout);
}

/** Takes each PDF once, or with --count goes through them in turn until it has that many. */
function copyReal({ count, media, folder }) {
  const source = join(media, "pdf");
  const real = (existsSync(source) ? readdirSync(source, { recursive: true }) : [])
    .filter((name) => /\.pdf$/i.test(name))
    .sort()
    .map((name) => join(source, name))
    .filter(hasFirstPage);
  return Array.from({ length: real.length && (count || real.length) }, (_, number) => {
    const path = join(folder, `${String(number).padStart(6, "0")}.pdf`);
    copyFileSync(real[number % real.length], path);
    return path;
  });
}

/** pdftoppm takes one file in each process, so each core gets a loop of its own. */
const pdftoppm = {
  isInstalled: () => spawnSync("pdftoppm", ["-v"]).status === 0,
  commands: ({ files, output }) =>
    shares(files).map((share) => ({
      argv: [
        ...["xargs", "-0", "-n", "2", "pdftoppm", "-q", "-singlefile", "-cropbox"],
        ...["-scale-to", DRAWN_SIZE, "-jpeg", "-jpegopt", "quality=80"],
      ],
      stdin: share.flatMap((file) => [file, join(output, parse(file).name)]).join("\0"),
    })),
};

const againstPdftoppm = {
  formats: "jpg",
  flags: ["--pdf"],
  needs: "pdftoppm",
  tools: { pdftoppm },
  inspect: (tool, job) => inspect(tool, tool === "pdftoppm" ? { ...job, size: DRAWN_SIZE } : job),
};

export const WORKLOADS = {
  pdf: { title: "200 PDFs, half text and half scans → 256", count: 200, build, ...againstPdftoppm },
  realPdf: { title: "real PDFs → 256", count: 0, build: copyReal, ...againstPdftoppm },
};
