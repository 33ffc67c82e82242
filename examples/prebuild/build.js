import { readFileSync, writeFileSync } from "node:fs";
import { pictureHtml } from "batch-thumbs";

const { images } = JSON.parse(readFileSync("public/img/manifest.json", "utf8"));
const pictures = Object.entries(images).map(([name, image]) => pictureHtml(image, { alt: name }));

writeFileSync(
  "public/index.html",
  `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>A trip</title>
<style>body { margin: 0 } img { max-width: 100%; height: auto }</style>
${pictures.join("\n")}
`,
);
