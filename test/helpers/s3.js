// Buckets on a real server, and a proxy in front of it for delays, cuts and refusals.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { devNull } from "node:os";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { paginateListObjectsV2, S3 } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { ACCESS_KEY, SECRET_KEY, startCeph } from "./ceph.js";

/** THUMBS_CEPH_PORT names a server from `startCeph` that is running already. */
export const port = Number(process.env.THUMBS_CEPH_PORT) || (await startCeph());

// Neither this process nor its children may use the developer's own account or proxy.
for (const name of Object.keys(process.env))
  if (/^AWS_|_PROXY$/i.test(name)) delete process.env[name];
Object.assign(process.env, {
  AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: ACCESS_KEY,
  AWS_SECRET_ACCESS_KEY: SECRET_KEY,
  AWS_REGION: "us-east-1",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
});

export const s3 = new S3({
  endpoint: process.env.AWS_ENDPOINT_URL,
  requestChecksumCalculation: "WHEN_REQUIRED",
});
const inTurn = pLimit(16);

/** A new bucket with these objects. */
export async function bucket(objects = {}) {
  const Bucket = `test-${randomUUID()}`;
  await s3.createBucket({ Bucket });
  const write = (Key, Body) => s3.putObject({ Bucket, Key, Body: Buffer.from(Body) });
  await inTurn.map(Object.entries(objects), (entry) => write(...entry));
  const read = async (Key) =>
    Buffer.from(await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray());
  /** From the prefix on, with thumbs' own folder only if that is what is asked for. */
  async function list(prefix) {
    const [keys, Prefix] = [[], `${prefix}/`];
    for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix }))
      keys.push(...(page.Contents ?? []).map(({ Key }) => Key.slice(Prefix.length)));
    return keys.filter((key) => !key.startsWith(".thumbs/"));
  }
  const each = async (prefix, map) =>
    Object.fromEntries(
      await inTurn.map(await list(prefix), async (key) => [
        key,
        map(await read(`${prefix}/${key}`)),
      ]),
    );
  return {
    name: Bucket,
    url: (key) => `s3://${Bucket}/${key}`,
    ...{ write, read, list },
    head: (Key) => s3.headObject({ Bucket, Key }),
    remove: (Key) => s3.deleteObject({ Bucket, Key }),
    files: (prefix) => each(prefix, (bytes) => bytes),
    /** As a folder's `tree`. */
    tree: (prefix) => each(prefix, (bytes) => createHash("sha1").update(bytes).digest("hex")),
    uploads: async () => (await s3.listMultipartUploads({ Bucket })).Uploads ?? [],
  };
}

/** Starts the command with its scratch space in the case's own folder, where `scratchIn` looks. */
export const start = (dir, env, ...args) =>
  dir.start(["--json", ...args], { env: { ...env, TMPDIR: dir.root } });
export const scratchIn = (dir) => dir.list(".").filter((path) => path.startsWith("thumbs-runs-"));

/** Whether a request is neither a listing nor the journal's. */
export const isOfObject = ({ isListing, key }) => !isListing && !key.includes(".thumbs/");

/** What a proxy's rule can give: the service's kind of error. */
export const refuse = (status, code, message = "", headers = {}) => ({
  status,
  headers,
  body: `<?xml version="1.0"?><Error><Code>${code}</Code><Message>${message}</Message></Error>`,
});

/** A request's headers without those that match, and signed again, since the signature covers them. */
async function headersWithout(unwanted, { method, headers }, path, query) {
  const kept = Object.entries(headers).filter(([name]) => !unwanted.test(name));
  const request = { method, path, query: Object.fromEntries(query) };
  const signer = await s3.config.signer();
  return (await signer.sign({ ...request, headers: Object.fromEntries(kept) })).headers;
}

/**
 * `rule` sees each request first, and may wait. It gives nothing to pass the request on, a reply
 * of its own, `{ cutAfter }` to end the connection after that many bytes of the server's reply, or
 * `{ without }` to pass it on without the headers that match. It also works as an HTTP_PROXY.
 */
export async function proxy(rule = () => {}, delayMs = 0) {
  const agent = new Agent({ keepAlive: true });
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const url = incoming.url.replace(/^http:\/\/[^/]+/, "");
    const [path, search = ""] = url.split("?");
    const query = new URLSearchParams(search);
    const [, bucket, ...parts] = path.split("/");
    const [key, isListing] = [decodeURIComponent(parts.join("/")), query.has("list-type")];
    const seen = { method, bucket, key, query, headers, isListing, bytes: 0 };
    requests.push(seen);
    if (delayMs) await sleep(delayMs);
    const { status, body, cutAfter, without, ...own } = (await rule(seen)) || {};
    if (status)
      return incoming.resume().on("end", () => outgoing.writeHead(status, own.headers).end(body));
    const sent = without ? await headersWithout(without, incoming, path, query) : headers;
    const target = { host: "127.0.0.1", port, path: url, method, headers: sent, agent };
    const onward = request(target, (reply) => {
      seen.bytes = method === "GET" ? Number(reply.headers["content-length"] ?? 0) : 0;
      outgoing.writeHead(reply.statusCode, reply.headers);
      if (cutAfter === undefined) return pipeline(reply, outgoing, () => {});
      reply.once("data", (piece) => {
        reply.destroy();
        outgoing.write(piece.subarray(0, cutAfter), () => outgoing.destroy());
      });
    });
    onward.on("error", () => outgoing.destroy());
    pipeline(incoming, onward, () => {});
  });
  server.keepAliveTimeout = 60_000;
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { requests, env: { AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}` } };
}
