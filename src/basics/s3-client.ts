/** Sets up the AWS SDK, which finds the credentials, region and endpoint in its usual places. */
import type { S3, S3ClientConfig } from "@aws-sdk/client-s3";
import { remembered } from "./collections.ts";
import { reasonOf } from "./errors.ts";
import { checkPeerVersion, missingPeer } from "./optional-peer.ts";

const CONNECT_MS = 10_000;
/** A connection that sends nothing for this long is given up. */
export const SILENCE_MS = 60_000;

/** Settings that make the SDK send its requests without a signature. */
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: "", secretAccessKey: "" },
  signer: { sign: async (request) => request },
};

/** Access to S3, or to a server that speaks its protocol. */
export interface S3Service {
  /** The region that the user has configured. A bucket may turn out to be in another. */
  region: string;
  /** No credentials were found, so requests are unsigned and only public buckets answer them. */
  isAnonymous: boolean;
  clientIn(region: string): S3;
}

export async function connect(): Promise<S3Service> {
  // This turns off the SDK's warning that its future releases will drop Node 20, which every worker
  // thread would print.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  checkPeerVersion("@aws-sdk/client-s3");
  const { S3 } = await import("@aws-sdk/client-s3").catch(missingPeer("@aws-sdk/client-s3"));
  const transport = await transportConfig();
  const { config: found } = new S3(transport);
  const region = await found.region().catch(() => "us-east-1");
  // The SDK needs a region to assume a role, so the credentials come from a client that has one.
  const { credentials } = new S3({ ...transport, region }).config;
  // Requests go unsigned only if no credentials exist at all. Any other error, such as an expired
  // login, is ignored here, and the first request reports it.
  const isAnonymous = await credentials().then(
    () => false,
    (error) => reasonOf(error).includes("from any providers"),
  );
  const config: S3ClientConfig = {
    ...transport,
    ...(isAnonymous ? UNSIGNED : { credentials }),
    // With a custom endpoint the bucket's name goes in the path, because a self-hosted server
    // seldom has a host name for each bucket.
    forcePathStyle: Boolean(await found.serviceConfiguredEndpoint?.()),
    // Many servers refuse the SDK's default checksums. Uploads carry a Content-MD5 instead.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  };
  const clients = new Map<string, S3>();
  const clientIn = (name: string): S3 =>
    remembered(clients, name, () => new S3({ ...config, region: name }));
  return { region, isAnonymous, clientIn };
}

async function transportConfig(): Promise<S3ClientConfig> {
  const { env } = process;
  if (env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY) {
    const { proxyHandler } = await import("./s3-proxy.ts");
    // undici cannot send the header "Expect: 100-continue".
    return { requestHandler: proxyHandler(CONNECT_MS, SILENCE_MS), expectContinueHeader: false };
  }
  const agent = { maxSockets: Number.POSITIVE_INFINITY };
  const timeouts = { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS };
  return { requestHandler: { ...timeouts, httpAgent: agent, httpsAgent: agent } };
}
