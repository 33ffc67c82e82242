import assert from "node:assert/strict";
import { thumbs } from "batch-thumbs";
import { folder } from "./command.js";
import { jpeg } from "./pictures.js";
import { toCsv, variant } from "./shards.js";
import { serve } from "./web-server.js";

/** A table of `count` URLs. `answers` overrides what a path gives. */
export async function dataSet(t, count, answers = {}) {
  const picture = await jpeg();
  const site = await serve(t, (url) => (url in answers ? answers[url] : variant(picture, url)));
  const rows = Array.from({ length: count }, (_, n) => [site.url(`/${n}.jpg`), `number ${n}`]);
  const dir = folder();
  /** Gives the summary, the results, and the paths that were requested. */
  async function run(options = {}, output = "out") {
    dir.write("t.csv", toCsv(rows));
    site.requests.length = 0;
    const places = { fromList: dir.path("t.csv"), output: dir.path(output) };
    const fixed = { tar: 3, rate: 0, retries: 0, serial: true };
    const { summary, results } = await thumbs({ ...places, ...fixed, ...options });
    return { ...summary, results, asked: site.requests.map(({ url }) => url).sort() };
  }
  let cleanRuns = 0;
  async function assertLikeClean(options) {
    await run(options, `clean-${++cleanRuns}`);
    assert.deepEqual(dir.tree("out"), dir.tree(`clean-${cleanRuns}`));
  }
  return { site, rows, dir, run, assertLikeClean };
}
