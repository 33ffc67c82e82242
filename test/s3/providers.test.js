// How providers differ. Each is a proxy in front of Ceph that behaves as its docs or its users say.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { createServer as createTlsServer } from "node:tls";
import sharp from "sharp";
import { RAW_FILES } from "../../fixtures/make-raw.js";
import { all, folder, until } from "../helpers/command.js";
import { assertCard, jpeg, manyJpegs } from "../helpers/pictures.js";
import { bucket, isOfObject, port, proxy, refuse, s3, scratchIn, start } from "../helpers/s3.js";
import { certificate } from "../helpers/web-server.js";

const photo = await jpeg(600, 400);
const other = await jpeg(400, 600);
/** As a PNG it is over 8 MiB, so a shard that holds it is uploaded in parts. */
const noise = await sharp(randomBytes(1700 * 1700 * 3), {
  raw: { width: 1700, height: 1700, channels: 3 },
})
  .tiff({ compression: "none" })
  .toBuffer();
const LARGE_SHARD = ["--tar", 1, "-s", 1700, "-f", "png"];

const NO_CONDITIONS = { without: /^if-(none-)?match$/ };
const isWrite = ({ method }) => method !== "GET" && method !== "HEAD";
const hasCondition = ({ headers }) => Boolean(headers["if-match"] ?? headers["if-none-match"]);
const isQuoted = ({ headers }) => headers["if-match"]?.startsWith('"');
const isCompletion = ({ method, query }) => method === "POST" && query.has("uploadId");
const fallbackNotes = ({ summary }) =>
  (summary.notes ?? []).filter((note) => note.includes("conditional writes")).length;

/** Judges a write's conditions as AWS does. Ceph's own judgement differs, so it never sees them. */
async function likeAws(store, request) {
  if (!isWrite(request) || !hasCondition(request)) return undefined;
  const { ETag } = await store.head(request.key).catch(() => ({}));
  const wanted = request.headers["if-match"];
  if (wanted && !ETag) return refuse(404, "NoSuchKey");
  return wanted === ETag ? NO_CONDITIONS : refuse(412, "PreconditionFailed");
}

const PROVIDERS = {
  AWS: { rule: likeAws, notes: 0 },
  "Cloudflare R2": {
    rule: (store, request) =>
      isQuoted(request) === false ? refuse(400, "InvalidArgument") : likeAws(store, request),
    notes: 0,
  },
  "DigitalOcean Spaces": {
    rule: (_, request) =>
      request.method === "PUT" && isQuoted(request) && refuse(412, "PreconditionFailed"),
    notes: 1,
  },
  "Backblaze B2": {
    rule: (_, request) =>
      isWrite(request) && hasCondition(request) && refuse(501, "NotImplemented"),
    notes: 1,
  },
  "a server that answers 400 to a condition": {
    rule: (_, request) =>
      isWrite(request) && hasCondition(request) && refuse(400, "InvalidRequest"),
    notes: 1,
  },
  "Google Cloud Storage": { rule: (_, request) => isWrite(request) && NO_CONDITIONS, notes: 1 },
  "a versioned bucket of the real Ceph": { rule() {}, notes: 1, isVersioned: true },
};

for (const [name, { rule, notes, isVersioned }] of Object.entries(PROVIDERS)) {
  test(`on ${name}, outputs are written, replaced and pruned, and a stranger's are kept`, async () => {
    const dir = folder(all(["in/changed.jpg", "in/gone.jpg", "in/taken.jpg"], photo));
    const store = await bucket();
    const VersioningConfiguration = { Status: "Enabled" };
    if (isVersioned) await s3.putBucketVersioning({ Bucket: store.name, VersioningConfiguration });
    let afterListing;
    const { env } = await proxy(async (request) => {
      if (isWrite(request)) await afterListing?.();
      return rule(store, request);
    });
    const run = () => start(dir, env, "in", store.url("out"), "--prune").ended;
    assert.equal((await run()).summary.done, 3);

    for (const name of ["changed", "taken", "new"]) dir.write(`in/${name}.jpg`, other);
    rmSync(dir.path("in/gone.jpg"));
    let writes;
    afterListing = () => {
      writes ??= ["taken", "new"].map((one) => store.write(`out/${one}_thumb.jpg`, "theirs"));
      return Promise.all(writes);
    };
    const second = await run();
    assert.deepEqual(second.outcomes, {
      "changed.jpg": "done",
      ...all(["taken.jpg", "new.jpg"], "OUTPUT_EXISTS"),
    });
    assert.equal(fallbackNotes(second), notes);
    const { "changed_thumb.jpg": changed, ...rest } = await store.files("out");
    await assertCard(changed, "171x256");
    assert.deepEqual(rest, all(["new_thumb.jpg", "taken_thumb.jpg"], Buffer.from("theirs")));
  });
}

test("a server is found out once, and one that honours conditions gets no further HEADs", async () => {
  const COUNT = 150;
  const [dir, store] = [folder(await manyJpegs(COUNT)), await bucket()];
  const count = ({ requests }, matches) => requests.filter(isOfObject).filter(matches).length;
  const aws = await proxy((request) => likeAws(store, request));
  assert.equal((await start(dir, aws.env, "in", store.url("aws")).ended).summary.done, COUNT);
  assert.equal(count(aws, hasCondition), COUNT + 1);
  assert.ok(count(aws, ({ method }) => method === "HEAD") < COUNT);

  const b2 = await proxy((request) => PROVIDERS["Backblaze B2"].rule(store, request));
  const run = await start(dir, b2.env, "in", store.url("b2")).ended;
  assert.deepEqual([run.summary.done, fallbackNotes(run)], [COUNT, 1]);
  assert.ok(count(b2, hasCondition) < COUNT);
});

test("a shard that goes up in parts does not replace what appears at the last moment", async () => {
  const [dir, store] = [folder({ "in/noise.tif": noise }), await bucket()];
  const { env } = await proxy(async (request) => {
    if (isCompletion(request)) await store.write(request.key, "theirs");
    return likeAws(store, request);
  });
  const run = await start(dir, env, "in", store.url("out"), ...LARGE_SHARD).ended;
  assert.deepEqual(run.outcomes, { "noise.tif": "OUTPUT_EXISTS" });
  assert.equal(`${await store.read("out/00000.tar")}`, "theirs");
  assert.deepEqual(await store.uploads(), []);
});

test("Object Lock gets a checksum with every body, and a 409 has the whole write repeated", async () => {
  const [dir, store] = [folder({ "in/noise.tif": noise }), await bucket()];
  const conflicts = new Set();
  const { env, requests } = await proxy((request) => {
    if (request.method === "PUT" && !request.headers["content-md5"])
      return refuse(400, "InvalidRequest", "Content-MD5 is required with Object Lock");
    if (!isWrite(request) || !hasCondition(request) || conflicts.has(request.key))
      return likeAws(store, request);
    conflicts.add(request.key);
    return refuse(409, "ConditionalRequestConflict");
  });
  const run = await start(dir, env, "in", store.url("out"), ...LARGE_SHARD).ended;
  assert.deepEqual([run.outcomes, fallbackNotes(run)], [{ "noise.tif": "done" }, 0]);
  assert.deepEqual([...conflicts], ["out/00000.jsonl", "out/00000.tar"]);
  assert.equal(requests.filter(({ query }) => query.has("uploads")).length, 2);
  assert.deepEqual(await store.uploads(), []);
});

test("each side's bucket is followed to its own region, once", async () => {
  const [dir, from, to] = [folder(), await bucket({ "in/a.jpg": photo }), await bucket()];
  dir.write("list", from.url("in/a.jpg"));
  const regions = { [from.name]: "eu-west-1", [to.name]: "ap-south-1" };
  let redirects = 0;
  const { env } = await proxy(({ bucket, headers }) => {
    if (headers.authorization.includes(`/${regions[bucket]}/`)) return undefined;
    redirects++;
    return refuse(301, "PermanentRedirect", "", { "x-amz-bucket-region": regions[bucket] });
  });
  for (const input of [[from.url("in")], ["--from-list", "list"]]) {
    redirects = 0;
    const { summary } = await start(dir, env, ...input, to.url(`out${input.length}`)).ended;
    assert.deepEqual([summary.done, redirects], [1, 2]);
  }
});

test("a directory bucket is refused by its name, without a request", async () => {
  const url = "s3://photos--use1-az4--x-s3/a.jpg";
  const dir = folder({ "in/a.jpg": photo, list: url });
  const { env, requests } = await proxy();
  for (const args of [
    [url, "out"],
    ["in", `${url}/`],
    ["--from-list", "list", "out"],
  ]) {
    const { code, stderr } = await dir.start(args, { env }).ended;
    assert.equal(code, 2);
    assert.match(stderr, /photos--use1-az4--x-s3 is a directory bucket/);
  }
  assert.deepEqual(requests, []);
});

test("endpoint_url in the config file and the proxy variables are honoured", async () => {
  const store = await bucket({ "in/a b+ü's.jpg": photo });
  const dir = folder({ config: `[default]\nendpoint_url = http://localhost:${port}\n` });
  const { env, requests } = await proxy();
  const HTTP_PROXY = env.AWS_ENDPOINT_URL;
  const own = { AWS_ENDPOINT_URL: "", AWS_CONFIG_FILE: dir.path("config"), HTTP_PROXY };
  const first = await start(dir, own, store.url("in"), store.url("out")).ended;
  assert.equal(first.summary.done, 1, first.stderr);
  assert.ok(requests.some(({ key }) => key === "out/a b+ü's_thumb.jpg"));
  assert.ok(requests.splice(0).every(({ headers }) => headers.host === `localhost:${port}`));

  const exempt = { HTTP_PROXY, NO_PROXY: "127.0.0.0/8" };
  const second = await start(dir, exempt, store.url("in"), store.url("out")).ended;
  assert.deepEqual([second.summary.fresh, requests], [1, []]);
});

test("an https endpoint is reached through the tunnel of HTTPS_PROXY", async () => {
  const [dir, store] = [folder({ "in/noise.tif": noise }), await bucket()];
  const { tls, env } = certificate(dir, "localhost");
  const join = (socket, to) =>
    pipeline(socket.unref(), connect(to, "127.0.0.1").unref(), socket, () => {});
  const portOf = async (server) => {
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return server.address().port;
  };
  const secure = await portOf(createTlsServer(tls, (socket) => join(socket, port)));
  const tunnels = new Set();
  const tunnel = createServer().on("connect", ({ url }, socket) => {
    tunnels.add(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    join(socket, secure);
  });
  const own = {
    ...env,
    AWS_ENDPOINT_URL: `https://localhost:${secure}`,
    HTTPS_PROXY: `127.0.0.1:${await portOf(tunnel)}`,
  };
  const run = await start(dir, own, "in", store.url("out"), ...LARGE_SHARD).ended;
  assert.equal(run.code, 0, run.stdout + run.stderr);
  assert.deepEqual([...tunnels], [`localhost:${secure}`]);
});

test("without credentials a public bucket is read, and nothing is written to a bucket", async () => {
  const [dir, store] = [folder(), await bucket()];
  const { name: Bucket } = store;
  await s3.putBucketAcl({ Bucket, ACL: "public-read-write" });
  // A renderer's thread reads a RAW file itself.
  const raw = RAW_FILES.cr2({ preview: await jpeg(1200, 800), orientation: 1, isAdobe: false });
  for (const [Key, Body] of Object.entries({ "in/a.jpg": photo, "in/b.cr2": raw }))
    await s3.putObject({ Bucket, Key, Body, ACL: "public-read" });
  const env = { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" };
  assert.equal((await start(dir, env, store.url("in"), "out").ended).summary.done, 2);
  dir.write("list", ["in/missing.jpg", "in/a.jpg"].map(store.url).join("\n"));
  assert.equal((await start(dir, env, "--from-list", "list", "listed").ended).summary.done, 1);

  const closed = await bucket({ "in/a.jpg": photo });
  for (const args of [
    [closed.url("in"), "out"],
    [store.url("in"), store.url("out")],
  ]) {
    const { code, stderr } = await dir.start(args, { env }).ended;
    assert.equal(code, 2);
    assert.match(stderr, /no AWS credentials were found/);
  }
  assert.deepEqual(await store.list("out"), []);
});

test("a fault that would meet every write stops the run, and one object's does not", async () => {
  const COUNT = 200;
  const [dir, store] = [folder(await manyJpegs(COUNT)), await bucket()];
  const isOutput = (request) => request.method === "PUT" && isOfObject(request);
  const faults = [
    [isOutput, refuse(400, "KMS.DisabledException"), "BAD_OUTPUT"],
    [isOutput, refuse(404, "NoSuchBucket"), "BAD_OUTPUT"],
    [isOutput, refuse(507, "XMinioStorageFull"), "DISK_FULL"],
    [isWrite, refuse(400, "ExpiredToken"), "BAD_OUTPUT"],
  ];
  for (const [index, [isHit, fault, code]] of faults.entries()) {
    const { env } = await proxy((request) => isHit(request) && fault);
    const { files } = await start(dir, env, "in", store.url(`out${index}`)).ended;
    assert.deepEqual(
      files.flatMap(({ error }) => error?.code ?? []),
      [code],
    );
    assert.equal(files.filter(({ status }) => status === "cancelled").length, COUNT - 1);
  }
  const { env } = await proxy(
    (request) =>
      isOutput(request) && request.key.endsWith("/0_thumb.jpg") && refuse(400, "KeyTooLongError"),
  );
  const { summary } = await start(dir, env, "in/d0", store.url("one")).ended;
  assert.deepEqual([summary.failed, summary.done], [1, summary.total - 1]);
});

test("outputs that wait for the journal together share one write of it", async () => {
  const COUNT = 20;
  const [dir, store] = [folder(await manyJpegs(COUNT)), await bucket()];
  const isSegment = ({ method, key }) => method === "PUT" && /-\d+\.log$/.test(key);
  const isRendered = () =>
    scratchIn(dir).filter((path) => !path.endsWith("in-hand")).length >= COUNT;
  let first;
  const { env, requests } = await proxy((request) => {
    if (isSegment(request)) first ??= until(isRendered);
    return first;
  });
  assert.equal((await start(dir, env, "in", store.url("out")).ended).summary.done, COUNT);
  assert.ok(requests.filter(isSegment).length < COUNT / 2);
});

test("an archived journal is named as such", async () => {
  const [dir, store] = [folder({ "in/a.jpg": photo }), await bucket()];
  await dir.run("in", store.url("out"));
  const { env } = await proxy(
    ({ key }) => key.endsWith(".log") && refuse(403, "InvalidObjectState"),
  );
  const { code, stderr } = await dir.start(["in", store.url("out")], { env }).ended;
  assert.equal(code, 2);
  assert.match(stderr, /its journal out\/.thumbs\/journal-\S+ has been archived.*restore/);
});
