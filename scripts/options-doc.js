// The tables of docs/options.md, from the declarations in src/options/. Run it to update them.
import { readFileSync, writeFileSync } from "node:fs";
import { shownDefault } from "../dist/src/options/option.js";
import { FLAG_GROUPS, flagName } from "../dist/src/options/schema.js";

const MARK = "<!-- Below this line: node scripts/options-doc.js -->\n";
export const FILE = new URL("../docs/options.md", import.meta.url);

function row([key, option]) {
  const { short, describe } = option;
  const flag = `${short ? `\`-${short}\`, ` : ""}\`--${flagName(key)}\``;
  return `| ${flag} | ${describe} | ${shownDefault(option) ?? ""} |`;
}

export function updated(text) {
  const tables = Object.entries(FLAG_GROUPS).map(
    ([group, options]) =>
      `\n| ${group} | meaning | default |\n|---|---|---|\n${Object.entries(options).map(row).join("\n")}\n`,
  );
  return text.slice(0, text.indexOf(MARK)) + MARK + tables.join("");
}

if (process.argv[1] === import.meta.filename)
  writeFileSync(FILE, updated(readFileSync(FILE, "utf8")));
