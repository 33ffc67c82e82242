// Writes each option's description and default into the declaration files, so that an editor shows
// them. The public option types are mapped from the tables in src/options/, and keep these comments.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { OPTIONS } from "../dist/src/options/schema.js";

const FOLDER = "dist/src/options";
/** A table's row, as tsc prints it. */
const ROW = /^ {4}(\w+): \{$/gm;

function commentFor({ describe, default: value, whenUnset }) {
  const usual = value === undefined ? (whenUnset ?? "undefined") : JSON.stringify(value);
  const lines = [describe, `@default ${usual}`].map((line) => line.replaceAll("*/", "*\\/"));
  return `    /**\n${lines.map((line) => `     * ${line}\n`).join("")}     */\n`;
}

for (const name of readdirSync(FOLDER).filter((name) => name.endsWith(".d.ts"))) {
  const text = readFileSync(`${FOLDER}/${name}`, "utf8");
  const commented = text.replace(ROW, (row, key) =>
    OPTIONS[key] ? commentFor(OPTIONS[key]) + row : row,
  );
  writeFileSync(`${FOLDER}/${name}`, commented);
}
