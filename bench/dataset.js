// Time and memory for a table of URLs to shards, and for its rerun.
// Usage: node bench/dataset.js [rows ...] (needs GNU time)
import assert from "node:assert";
import { once } from "node:events";
import { createWriteStream, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { card } from "../fixtures/card.js";
import { hardware, printTable, scratchFolder, THUMBS, timed } from "./measure.js";

const lengths = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000];
const HOSTS = 32;
const DEAD_EVERY = 10;

// The smallest of real pictures, so that the list's own cost shows. A trailer makes each distinct.
const picture = await card(16, 16).jpeg().toBuffer();
const servers = Array.from({ length: HOSTS }, () =>
  createServer(({ url }, response) => {
    if (url.includes("dead")) response.writeHead(404).end();
    else response.end(Buffer.concat([picture, Buffer.from(url)]));
  }).listen(0, "127.0.0.1"),
);
await Promise.all(servers.map((server) => once(server, "listening")));

function* table(rows) {
  yield "url,caption,similarity\n";
  for (let row = 0; row < rows; row++) {
    const name = row % DEAD_EVERY === 0 ? "dead" : "picture";
    const url = `http://127.0.0.1:${servers[row % HOSTS].address().port}/uploads/2024/06/${name}-${row}.jpg`;
    yield `${url},"A test card in four colours, number ${row} of a long series",0.${row}\n`;
  }
}

const folder = scratchFolder();
const [list, output, report] = ["list.csv", "shards", "time"].map((name) => join(folder, name));
const results = [["rows", "run", "seconds", "CPU seconds", "peak MB"]];
for (const rows of lengths) {
  await pipeline(table(rows), createWriteStream(list));
  const flags = ["--from-list", list, output, "--tar", 10_000, "--dedupe", "--rate", 0];
  for (const run of ["first", "rerun"]) {
    // Dead links make the exit code 1, so the closing line is checked instead.
    const script =
      'report=$1; shift; env time -q -o "$report" -f "%U %S" "$@" 2>"$report.log"; true';
    const { seconds, megabytes } = await timed({
      argv: ["sh", "-c", script, "sh", report, ...THUMBS, ...flags],
    });
    const dead = Math.ceil(rows / DEAD_EVERY);
    const counts = `${rows - dead} ${run === "first" ? "done" : "fresh"}, ${dead} failed`;
    const log = readFileSync(`${report}.log`, "utf8");
    assert.ok(log.includes(counts), log.slice(-2000));
    const [user, system] = readFileSync(report, "utf8").split(" ").map(Number);
    results.push([
      rows,
      run,
      seconds.toFixed(1),
      (user + system).toFixed(1),
      Math.round(megabytes),
    ]);
    console.error(results.at(-1).join(" "));
  }
  rmSync(output, { recursive: true });
}
for (const server of servers) server.close();
console.log(hardware());
printTable(results);
