// Two rows of PDFs. `pdf` makes its own: typed letters, and the same scanned at 300 dpi with a
// photo on the page. `realPdf` takes those in the folder `pdf` under --media.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import sharp from "sharp";
import { open } from "../../dist/src/image/decoders/pdf/open.js";
import { SourceFile } from "../../dist/src/image/source-file.js";
import { layOut } from "../../dist/src/plan/geometry.js";
import { jpegImage, pdf, scan } from "../../fixtures/pdf.js";
import { inspect } from "../outputs.js";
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

/** The long side at which thumbs draws each file before it shrinks it to 256 px. */
const drawnSides = new Map();

async function noteDrawnSides(paths) {
  for (const path of paths) {
    const file = new SourceFile(path);
    await file.load();
    const page = await open(file, { job: { maxPixels: Infinity }, memory: Infinity });
    const box = { width: 256, height: 256, fit: "inside", enlarge: true, format: "jpeg" };
    const [{ pixels }] = await page.decode([{ layout: layOut(page, box) }]);
    drawnSides.set(path, Math.max(pixels.width, pixels.height));
    file.close();
  }
  return paths;
}

/** pdftoppm takes one file in each process, so each core gets a loop of its own. */
const pdftoppm = {
  isInstalled: () => spawnSync("pdftoppm", ["-v"]).status === 0,
  commands: ({ files, output }) =>
    shares(files).map((share) => ({
      argv: [
        ...["xargs", "-0", "-n", "3", "pdftoppm", "-q", "-singlefile", "-cropbox"],
        ...["-jpeg", "-jpegopt", "quality=80", "-scale-to"],
      ],
      stdin: share
        .flatMap((file) => [drawnSides.get(file), file, join(output, parse(file).name)])
        .join("\0"),
    })),
};

/** pdftoppm's outputs differ in size, so only their presence is checked. */
function inspectEither(tool, job) {
  if (tool !== "pdftoppm") return inspect(tool, job);
  const sizeOf = (file) => statSync(join(job.output, `${parse(file).name}.jpg`)).size;
  return { bytes: job.files.reduce((sum, file) => sum + sizeOf(file), 0) };
}

const row = (title, count, write) => ({
  title,
  count,
  formats: "jpg",
  flags: ["--pdf"],
  needs: "pdftoppm",
  build: async (options) => noteDrawnSides(await write(options)),
  tools: { pdftoppm },
  inspect: inspectEither,
});

export const WORKLOADS = {
  pdf: row("200 PDFs, half text and half scans → 256", 200, build),
  realPdf: row("real PDFs → 256", 0, copyReal),
};
