import assert from "node:assert/strict";
import { getEventListeners, once, setMaxListeners } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { toSettings } from "../../../dist/src/options/settings.js";
import { Fetcher } from "../../../dist/src/sources/web/fetcher.js";
import { optOutIn } from "../../../dist/src/sources/web/opt-out.js";
import { urlSource } from "../../../dist/src/sources/web/source.js";
import { folder, until } from "../../helpers/command.js";
import { assertCard, jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { closedNetwork, fetchAll, redirect, serve, status } from "../../helpers/web-server.js";

const A = await jpeg();
const withHeaders =
  (headers, body = A) =>
  (response) =>
    response.writeHead(200, headers).end(body);
const encoded = (encoding, body) => withHeaders({ "content-encoding": encoding }, body);
const raw =
  (head, body = "") =>
  (response) =>
    response.socket.end(
      Buffer.concat([Buffer.from(`HTTP/1.1 ${head}\r\n\r\n`), Buffer.from(body)]),
    );
const CHUNKED = "Transfer-Encoding: chunked";
const numbered = (site, count) =>
  Array.from({ length: count }, (_, index) => site.url(`/${index}.jpg`));

/** Gives a function from a URL to its download, or to the error that it met. */
function downloader(t, options, stop = new AbortController()) {
  const dir = folder();
  setMaxListeners(0, stop.signal);
  t.after(() => stop.abort());
  const settings = toSettings({ fromList: "-", rate: 0, ...options });
  const fetcher = new Fetcher(settings, stop.signal);
  return (href) => {
    const url = new URL(href);
    const source = urlSource(url, fetcher, { named: url, mayBePrivate: true }, settings);
    return source.acquire(undefined, dir.root).catch((error) => error);
  };
}

test("validators go only to the URL that gave them", async (t) => {
  const dated =
    (date, body) =>
    (response, { headers }) =>
      new Date(headers["if-modified-since"]) >= new Date(date)
        ? response.writeHead(304).end()
        : response.writeHead(200, { "last-modified": date }).end(body);
  const routes = {
    "/avatar.jpg": redirect("/new.jpg"),
    "/new.jpg": dated("Fri, 01 Jan 2027 00:00:00 GMT", A),
    "/old.jpg": dated("Wed, 01 Jan 2020 00:00:00 GMT", await jpeg(80, 80)),
  };
  const [site, dir] = [await serve(t, routes), folder()];
  const run = async (...flags) =>
    (await fetchAll(dir, [site.url("/avatar.jpg")], flags).ended).files[0].status;
  assert.deepEqual([await run(), await run()], ["done", "fresh"]);
  const wasConditional = (path) => "if-modified-since" in site.asked(path)[1].headers;
  assert.deepEqual(["/avatar.jpg", "/new.jpg"].map(wasConditional), [false, true]);
  routes["/avatar.jpg"] = redirect("/old.jpg");
  assert.equal(await run(), "done");
  await assertCard(dir.path("out", site.dir, "avatar_thumb.jpg"), "80x80");
});

test("--no-revalidate asks only for what is not done", async (t) => {
  const [site, dir] = [await serve(t, () => A), folder()];
  await fetchAll(dir, numbered(site, 2)).ended;
  site.requests.length = 0;
  const { summary } = await fetchAll(dir, numbered(site, 3), ["--no-revalidate"]).ended;
  assert.deepEqual(
    [summary.fresh, summary.done, site.requests.map(({ url }) => url)],
    [2, 1, ["/2.jpg"]],
  );
});

test("answers as real servers give them, with nothing said on the terminal", async (t) => {
  let tries = 0;
  const routes = {
    "/caf%C3%A9.jpg": A,
    "/utf8.jpg": raw("302 Found\r\nLocation: /café.jpg"),
    "/twice.jpg": raw("302 Found\r\nLocation: /br.jpg\r\nLocation: /br.jpg"),
    "/until-close.jpg": raw("200 OK", Buffer.concat([A, Buffer.alloc(3e6)])),
    "/522.jpg": (response) => (tries++ ? response.end(A) : response.writeHead(522).end()),
    "/headers.jpg": withHeaders({ "set-cookie": Array(40).fill("x".repeat(4000)) }),
    "/br.jpg": withHeaders({ "content-encoding": "br" }, brotliCompressSync(A)),
    "/deflate.jpg": withHeaders({ "content-encoding": "deflate" }, deflateSync(A)),
    "/both.jpg": withHeaders({ "content-encoding": "GZIP, br" }, brotliCompressSync(gzipSync(A))),
    "/identity.jpg": withHeaders({ "content-encoding": "UTF-8" }),
  };
  const [site, dir] = [await serve(t, routes), folder()];
  const { stderr } = await fetchAll(dir, Object.keys(routes).map(site.url), ["--quiet"]).ended;
  assert.deepEqual([stderr, dir.list("out").length], ["", 10]);
  for (const path of dir.list("out")) await assertCard(dir.path("out", path), "120x80");
});

test("a failure says whether it may pass", async (t) => {
  const cases = {
    "/404": [status(404), "HTTP_STATUS", false],
    "/403": [status(403), "HTTP_STATUS", false],
    "/429": [status(429), "HTTP_STATUS", true],
    "/522": [status(522), "HTTP_STATUS", true],
    "/silent": [() => {}, "TIMEOUT", true],
    "/cut": [(response) => response.destroy(), "NETWORK", true],
    "/cut-chunks": [
      raw(`200 OK\r\nConnection: close\r\n${CHUNKED}`, "1\r\na\r\n"),
      "NETWORK",
      true,
    ],
    "/cut-gzip": [encoded("gzip", gzipSync(A).subarray(0, 200)), "NETWORK", true],
    "/cut-brotli": [encoded("br", brotliCompressSync(A).subarray(0, 200)), "NETWORK", true],
    "/not-http": [(response) => response.socket.end("hello\r\n\r\n"), "NETWORK", false],
    "/not-gzip": [withHeaders({ "content-encoding": "gzip" }), "NETWORK", false],
    "/not-brotli": [withHeaders({ "content-encoding": "br" }), "NETWORK", false],
    "/loop": [redirect("/loop"), "TOO_MANY_REDIRECTS", false],
  };
  const site = await serve(t, (url) => cases[url][0]);
  for (const [path, [, ...expected]] of Object.entries(cases)) {
    const download = downloader(t, { retries: 0, timeout: path === "/silent" ? 0.1 : 60 });
    const { code, transient = false } = await download(site.url(path));
    assert.deepEqual([code, transient], expected, path);
  }
});

test("a cut or empty response is retried, and is transient if it stays so", async (t) => {
  const faults = {
    empty: [(response) => response.end(), "EMPTY"],
    unframed: [raw("200 OK", A.subarray(0, -200)), "TRUNCATED"],
    gzip: [encoded("gzip", gzipSync(A).subarray(0, 200)), "NETWORK"],
  };
  const site = await serve(t, (url) => {
    const [, when, kind] = url.split("/");
    return when === "once" && site.asked(url).length > 1 ? A : faults[kind][0];
  });
  const paths = Object.keys(faults).flatMap((kind) => [`/once/${kind}`, `/always/${kind}`]);
  const { files } = await fetchAll(folder(), paths.map(site.url), ["--retries", 1]).ended;
  const outcomeOf = (path) => {
    const { status, error } = files.find(({ source }) => source === site.url(path));
    return [error?.code ?? status, error?.transient, site.asked(path).length];
  };
  for (const [kind, [, code]] of Object.entries(faults)) {
    assert.deepEqual(outcomeOf(`/once/${kind}`), ["done", undefined, 2], kind);
    assert.deepEqual(outcomeOf(`/always/${kind}`), [code, true, 2], kind);
  }
});

test("X-Robots-Tag opts a picture out of shards alone", async (t) => {
  const refusals = [
    "NoAI",
    "noindex,noimageai",
    "thumbs: noai",
    "max-image-preview:large, noai",
    ["otherbot: noindex", "noai"],
    "unavailable_after: Fri, 01 Jan 2027 15:00:00 GMT, noai",
  ];
  for (const lines of refusals) assert.ok(optOutIn(lines), `${lines}`);
  for (const lines of [undefined, "noindex", "otherbot: noindex, noai", "noaid"])
    assert.equal(optOutIn(lines), undefined);
  const site = await serve(t, { "/": withHeaders({ "x-robots-tag": ["noindex", "noimageai"] }) });
  const runs = [["--tar", 10], [], ["--tar", 10, "--take-opted-out"]].map(
    async (flags) => (await fetchAll(folder(), [site.url()], flags).ended).outcomes[site.url()],
  );
  assert.deepEqual(await Promise.all(runs), ["OPTED_OUT", "done", "done"]);
});

test("one host's Retry-After keeps no other host waiting", async (t) => {
  const busy = await serve(t, () => status(429, { "retry-after": "100" }));
  const healthy = await serve(t, () => A);
  const run = fetchAll(
    folder(),
    [...numbered(busy, 300), ...numbered(healthy, 5)],
    ["--connections", 2],
  );
  await until(() => run.files.length === 5);
  run.child.kill("SIGINT");
  const { summary } = await run.ended;
  await t.test("Ctrl-C cancels what waits", needs("signals"), () =>
    assert.deepEqual([summary.done, summary.failed, summary.cancelled], [5, 0, 300]),
  );
  assert.ok(busy.requests.length <= 2);
});

test("many hosts share more connections than any one gets", async (t) => {
  const held = [];
  const hold = (response) => (held.length < 100 ? held.push(response) : response.end(A));
  const sites = await Promise.all(Array.from({ length: 5 }, () => serve(t, () => hold)));
  const downloads = Promise.all(sites.flatMap((site) => numbered(site, 30)).map(downloader(t)));
  await until(() => held.length === 100);
  for (const response of held) response.end(A);
  assert.ok((await downloads).every(({ stamp }) => stamp.bytes === A.length));
  assert.deepEqual(
    sites.map(({ connections }) => connections),
    [20, 20, 20, 20, 20],
  );
});

test("nothing is kept of a connection that has closed", async (t) => {
  const site = await serve(t, () => withHeaders({ connection: "close" }));
  const stop = new AbortController();
  await Promise.all(numbered(site, 50).map(downloader(t, {}, stop)));
  assert.deepEqual([site.connections, getEventListeners(stop.signal, "abort").length], [50, 1]);
});

/** A server whose backlog is full, so that Linux ignores a handshake until `open` is called. */
async function congestedServer(t) {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(
    `const { parentPort, workerData: { gate, body } } = require("node:worker_threads");
    const server = require("node:http").createServer((_, response) => response.end(body));
    server.listen({ host: "127.0.0.1", backlog: 1, port: 0 }, () => {
      parentPort.postMessage(server.address().port);
      Atomics.wait(gate, 0, 0);
    });`,
    { eval: true, workerData: { gate, body: A } },
  );
  const [port] = await once(worker, "message");
  const fillers = [1, 2].map(() => connect(port, "127.0.0.1").on("error", () => {}));
  await Promise.all(fillers.map((socket) => once(socket, "connect")));
  t.after(() => worker.terminate());
  return { port, open: () => Atomics.notify(gate, 0) };
}

test(
  "a slow handshake is not given up for an IPv6 address that does not work",
  needs("linuxLoopback"),
  async (t) => {
    const { port, open } = await congestedServer(t);
    const broken = createServer((socket) => socket.destroy()).listen(port, "127.0.0.2");
    t.after(() => broken.close());
    const first = await serve(t, {
      "/a.jpg": (response) => {
        redirect(`http://dual.test:${port}/a.jpg`)(response);
        setTimeout(open, 600);
      },
    });
    const network = closedNetwork({ "dual.test": [["127.0.0.1", "::ffff:127.0.0.2"]] }, [
      port,
      first.port,
    ]);
    const run = fetchAll(folder(), [first.url("/a.jpg")], ["--retries", 0], network);
    assert.equal((await run.ended).summary.done, 1);
  },
);

test(
  "a handshake that never ends obeys --timeout and Ctrl-C",
  needs("linuxLoopback", "signals"),
  async (t) => {
    const url = `http://127.0.0.1:${(await congestedServer(t)).port}/a.jpg`;
    assert.equal((await downloader(t, { timeout: 0.1, retries: 0 })(url)).code, "TIMEOUT");
    const site = await serve(t, () => A);
    // The stalled server is the host, and then the proxy.
    const proxied = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: site.host };
    for (const env of [{}, proxied]) {
      const urls = [
        url,
        url.replace("http", "https").replace("a.jpg", "b.jpg"),
        site.url("/a.jpg"),
      ];
      const run = fetchAll(folder(), urls, ["--timeout", 1000], { env });
      await until(() => run.files.length === 1);
      run.child.kill("SIGINT");
      await until(() => run.child.exitCode !== null);
      assert.equal((await run.ended).summary.cancelled, 2);
    }
  },
);
