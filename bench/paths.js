// Times the paths that have no peer to compare with.
// Usage: npm run bench:paths -- <photos> [scale library storage watch vite crawl hosts queue]
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { launch } from "../test/helpers/browser.js";
import { folder, ROOT, until } from "../test/helpers/command.js";
import { jpeg } from "../test/helpers/pictures.js";
import { startRedis } from "../test/helpers/redis.js";
import { generatedSite, serve } from "../test/helpers/web-server.js";
import { hardware, here, median, printTable, THUMBS, timed } from "./measure.js";
import { photosIn } from "./photos.js";
import { WORKLOADS as CAMERAS } from "./rows/cameras.js";
import { build, WORKLOADS } from "./workloads.js";

const photos = photosIn(process.argv[2]);
const rows = [["path", "measured"]];
const report = (path, measured) => rows.push([path, measured]);
const cleanUps = [];
const context = { after: (step) => cleanUps.push(step) };

const s = (seconds) => `${seconds.toFixed(2)} s`;
const ms = (seconds) => `${(seconds * 1000).toFixed(seconds < 0.01 ? 2 : 0)} ms`;
const cli = (dir, ...args) => timed({ argv: [...THUMBS, ...args.map(String)], cwd: dir.root });

async function stopwatch(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** The median seconds of each step, run in turns. */
async function inTurns(rounds, ...steps) {
  const times = steps.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, step] of steps.entries())
      times[index].push(await stopwatch(() => step(round)));
  }
  return times.map(median);
}

async function tinyFiles(count, path = (index) => `in/${index % 100}/${index}.jpg`) {
  const [dir, bytes] = [folder(), await jpeg(64, 48)];
  for (let index = 0; index < count; index++)
    dir.write(path(index), Buffer.concat([bytes, Buffer.from(`${index}`)]));
  return dir;
}

async function cameraFiles(count) {
  const dir = folder();
  return { ...dir, files: await build({ ...WORKLOADS.camera, count }, photos, dir.path("in")) };
}

const SCENARIOS = {
  async scale() {
    for (const count of [10_000, 100_000]) {
      const dir = await tinyFiles(count);
      const title = `${count.toLocaleString("en")} small files`;
      const cold = await timed({
        argv: ["sh", "-c", 'ulimit -n 256 && exec "$@"', "-", ...THUMBS, "in", "out"],
        cwd: dir.root,
      });
      report(
        `${title}, under ulimit -n 256`,
        `${ms(cold.seconds / count)} each, ${cold.megabytes.toFixed(0)} MB`,
      );
      const floor = () =>
        timed({ argv: [process.execPath, here("glob-and-stat.js"), "in", "out"], cwd: dir.root });
      const [rerun, least] = await inTurns(5, () => cli(dir, "in", "out"), floor);
      report(
        `${title}, rerun`,
        `${s(rerun)}, ${(rerun / least).toFixed(2)}x glob and stat (${s(least)})`,
      );
      const withReports = () => cli(dir, "in", "out", "--manifest", "--gallery");
      report(`${title}, adding a gallery`, s((await withReports()).seconds));
      const reports = await withReports();
      const megabytes = (name) => (statSync(dir.path("out", name)).size / 1e6).toFixed(0);
      report(
        `${title}, rerun with manifest and gallery`,
        `${s(reports.seconds)}, ${reports.megabytes.toFixed(0)} MB; files of ${megabytes("manifest.json")} and ${megabytes("index.html")} MB`,
      );
      report(`${title}, gallery in Chromium`, await browse(dir.path("out/index.html")));
      rmSync(dir.root, { recursive: true });
    }
  },

  async library() {
    const dir = await cameraFiles(60);
    const batch = (round) => thumbs({ input: dir.path("in"), output: dir.path(`out${round}`) });
    report(
      "library, 60 photos a call",
      `first ${s(await stopwatch(() => batch("first")))}, later ${s((await inTurns(3, batch))[0])}`,
    );
    const one = (index) => thumbs({ input: dir.files[index], output: dir.path("single") });
    report(
      "library, one photo a call",
      `first ${ms(await stopwatch(() => one(0)))}, later ${ms((await inTurns(59, (round) => one(round + 1)))[0])}`,
    );
  },

  async storage() {
    const [jpegs, raw] = [await cameraFiles(660), folder()];
    mkdirSync(raw.path("in"));
    CAMERAS.raw256.build({
      count: 300,
      media: join(process.argv[2], ".."),
      folder: raw.path("in"),
    });
    for (const [title, dir] of Object.entries({
      "660 camera JPEGs": jpegs,
      "300 RAW files": raw,
    })) {
      const delayed = (delay) => (round) => {
        const strace = `strace -f --seccomp-bpf -o /dev/null -e trace=pread64 -e inject=pread64:delay_enter=${delay}`;
        const argv = [...strace.split(" "), ...THUMBS, "in", `out-${delay}-${round}`];
        return timed({ argv, cwd: dir.root });
      };
      const times = await inTurns(1, ...["1us", "5ms", "20ms"].map(delayed));
      report(`${title}, with each read held for 0, 5 and 20 ms`, times.map(s).join(", "));
    }
  },

  async watch() {
    for (const count of [100, 10_000]) {
      const dir = await tinyFiles(count);
      const run = dir.start(["in", "out", "--watch", "--json"]);
      await until(() => run.stderr.includes("Watching"));
      const [latency] = await inTurns(9, async (round) => {
        run.stdout = "";
        copyFileSync(photos[round % photos.length], dir.path(`in/new${round}.jpg`));
        await until(() => run.summary);
      });
      report(`watch, a photo added among ${count.toLocaleString("en")}`, ms(latency));
      run.child.kill();
      await run.ended;
    }
  },

  async vite() {
    const dir = folder();
    const files = await build({ ...WORKLOADS.small, count: 900 }, photos, dir.path("img"));
    mkdirSync(dir.path("node_modules"));
    symlinkSync(ROOT, dir.path("node_modules/batch-thumbs"));
    dir.write("package.json", '{"type":"module"}');
    dir.write("index.html", '<script type="module" src="./main.js"></script>');
    dir.write(
      "vite.config.js",
      'import thumbs from "batch-thumbs/vite"; export default { plugins: [thumbs({ input: "img", size: "200x,400x", format: "webp" })] };',
    );
    const building = (code) => () => {
      dir.write("main.js", code);
      return timed({
        argv: [process.execPath, join(ROOT, "node_modules/vite/bin/vite.js"), "build"],
        cwd: dir.root,
      });
    };
    const listed = building('import all from "virtual:thumbs"; console.log(all);');
    const imported = building(
      files
        .map((file, index) => `import i${index} from "${file}?thumbs"; console.log(i${index});`)
        .join("\n"),
    );
    for (const [way, step] of Object.entries({
      "virtual:thumbs": listed,
      "an import each": imported,
    })) {
      await step();
      const [warm, empty] = await inTurns(5, step, building("console.log(1)"));
      report(
        `warm vite build, 900 images × 2 sizes, ${way}`,
        `adds ${s(warm - empty)} to ${s(empty)}`,
      );
    }
  },

  async crawl() {
    const routes = generatedSite(200, 5, await jpeg(64, 48));
    const dir = folder();
    const slow = await serve(context, routes, { latency: 50 });
    const crawl = (connections) =>
      cli(
        dir,
        "crawl",
        slow.url(),
        `out${connections}`,
        "--rate",
        0,
        "--host-connections",
        connections,
      );
    const [many, one] = [await crawl(20), await crawl(1)];
    report(
      "crawl, 1,200 requests of 50 ms",
      `${s(many.seconds)}, ${(one.seconds / many.seconds).toFixed(1)}x one connection`,
    );

    const site = await serve(context, routes);
    const trees = new Set();
    for (let round = 0; round < 40; round++) {
      site.requests.length = 0;
      await dir.start(["crawl", site.url(), `${round}`, "--rate", 0], {
        via: round < 20 ? [] : ["taskset", "-c", "0"],
      }).ended;
      assert.deepEqual([dir.list(`${round}`).length, site.requests.length], [1000, 1201]);
      trees.add(JSON.stringify(dir.tree(`${round}`)));
    }
    report(
      "crawl, 20 runs and 20 more on one core",
      `${trees.size} distinct set of 1,000; nothing fetched twice`,
    );
  },

  async hosts() {
    const [count, dir] = [4000, folder()];
    const pictures = await Promise.all(
      photos.map((photo) => sharp(photo).resize(500, 500, { fit: "inside" }).jpeg().toBuffer()),
    );
    // Each differs from the rest, or its output could be copied from another's.
    const pictureOf = (index) =>
      Buffer.concat([pictures[index % pictures.length], Buffer.from(`${index}`)]);
    const sites = await Promise.all(
      Array.from({ length: 100 }, (_, index) =>
        serve(context, (path) => pictureOf(Number.parseInt(path.slice(1), 10)), {
          latency: 100,
          address: `127.0.0.${index + 1}`,
        }),
      ),
    );
    const names = Array.from({ length: count }, (_, index) => `${index}.jpg`);
    for (const [index, name] of names.entries()) dir.write(`in/${name}`, pictureOf(index));
    dir.write("files", names.map((name) => `in/${name}`).join("\n"));
    dir.write("urls", names.map((name, index) => sites[index % 100].url(`/${name}`)).join("\n"));
    const from = (list) => (round) => cli(dir, "--from-list", list, `${list}${round}`);
    const [disk, web] = await inTurns(3, from("files"), from("urls"));
    report(
      "4,000 pictures of 500 px from 100 hosts that answer in 100 ms",
      `${s(web)}, ${((100 * disk) / web).toFixed(0)}% of the speed from disk`,
    );
  },

  async queue() {
    const redis = await startRedis(context);
    const redisSeconds = async () =>
      (await redis.client.info("cpu"))
        .match(/(?<=used_cpu_(sys|user):)[\d.]+/g)
        .reduce((sum, part) => sum + Number(part), 0);
    const worker = async (dir) => {
      mkdirSync(dir.path("out"));
      const run = dir.start([
        "worker",
        "--queue",
        redis.url,
        "--input-root",
        "in",
        "--output-root",
        "out",
      ]);
      await until(() => run.stderr.includes("serving"));
      return () => run.child.kill() && run.ended;
    };

    const dir = await cameraFiles(660);
    let stop = await worker(dir);
    const queued = (round) =>
      cli(dir, "in", `out/${round}`, "--output-root", "out", "--queue", redis.url);
    const [local, remote] = await inTurns(3, (round) => cli(dir, "in", `local${round}`), queued);
    report(
      "queue, 660 photos",
      `${s(remote)}, ${((100 * local) / remote).toFixed(0)}% of the local pool's throughput`,
    );
    await stop();

    const jobs = 10_000;
    const tiny = await tinyFiles(jobs);
    stop = await worker(tiny);
    const [before, redisBefore] = [process.cpuUsage(), await redisSeconds()];
    assert.equal(
      (await thumbs({ input: tiny.path("in"), output: tiny.path("out"), queue: redis.url })).summary
        .done,
      jobs,
    );
    const { user, system } = process.cpuUsage(before);
    report(
      "queue, CPU time a job",
      `submitter ${ms((user + system) / 1e6 / jobs)}, Redis ${ms(((await redisSeconds()) - redisBefore) / jobs)}`,
    );
    await stop();
  },
};

async function browse(file) {
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const opening = await stopwatch(() => page.goto(pathToFileURL(file).href, { timeout: 0 }));
  const frames = await page.evaluate(async () => {
    const lengths = [];
    for (
      let last = await new Promise(requestAnimationFrame);
      lengths.length < 300;
      scrollBy(0, 50)
    ) {
      const now = await new Promise(requestAnimationFrame);
      lengths.push(now - last);
      last = now;
    }
    return lengths.sort((a, b) => a - b);
  });
  const filtering = await stopwatch(async () => {
    await page.fill("input", "1");
    await page.evaluate(() => new Promise(requestAnimationFrame));
  });
  await browser.close();
  return `opens in ${s(opening)}; scrolling frames ${frames[150].toFixed(0)} ms (95th percentile ${frames[285].toFixed(0)}); filter ${ms(filtering)}`;
}

console.log(`${hardware()}\n`);
for (const name of process.argv.length > 3 ? process.argv.slice(3) : Object.keys(SCENARIOS)) {
  console.error(`timing ${name}`);
  await SCENARIOS[name]();
  for (const step of cleanUps.splice(0)) await step();
}
printTable(rows);
