/**
 * Checks that the optional peer dependencies, which only some features need, are installed and new
 * enough. package.json cannot state the oldest versions: npm would refuse to install thumbs in a
 * project that has an older version, even if the feature is never used.
 */
import { type ErrorCode, systemCode, ThumbsError } from "./errors.ts";
import { attempt } from "./files.ts";
import { versionOf } from "./version.ts";

const QUEUE = { feature: "--queue", install: "bullmq ioredis", code: "QUEUE_UNAVAILABLE" } as const;

const PEERS = {
  bullmq: { ...QUEUE, oldest: "5.0" },
  ioredis: { ...QUEUE, oldest: "5.0" },
  vite: { feature: "the Vite plugin", install: "vite", code: "BAD_INSTALL", oldest: "6.0" },
  "@aws-sdk/client-s3": {
    feature: "s3://",
    install: "@aws-sdk/client-s3",
    code: "BAD_INSTALL",
    oldest: "3.1000",
  },
} satisfies Record<string, { feature: string; install: string; code: ErrorCode; oldest: string }>;

type PeerName = keyof typeof PEERS;

/** Throws if the installed version of the package is too old. Call it before the package is used. */
export function checkPeerVersion(name: PeerName, version = attempt(() => versionOf(name))): void {
  const { feature, code, oldest } = PEERS[name];
  if (version === undefined || version.localeCompare(oldest, "en", { numeric: true }) >= 0) return;
  throw new ThumbsError(
    code,
    `${feature} needs ${name} ${oldest} or later, but ${version} is installed; run: npm install ${name}@latest`,
  );
}

/**
 * Returns a handler for `import("name").catch(…)`. If the package is missing, the handler throws an
 * error that says what to install. Write the import in exactly that form. Tools that work out which
 * files a server needs look for the literal name, and esbuild accepts a missing package only when
 * `.catch` follows the import.
 */
export const missingPeer =
  (name: PeerName) =>
  (error: unknown): never => {
    if (!systemCode(error)?.endsWith("MODULE_NOT_FOUND")) throw error;
    const { feature, install, code } = PEERS[name];
    throw new ThumbsError(
      code,
      `${feature} needs the package ${name}; run: npm install ${install}`,
    );
  };
