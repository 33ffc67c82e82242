/** Saves a response to a file. */
import { closeSync, openSync, writeFileSync } from "node:fs";
import { scratchError } from "../../basics/errors.ts";
import { TransientError } from "./failures.ts";
import { headerOf, type Reply, receiveUpTo } from "./fetcher.ts";

export interface Download {
  bytes: number;
  /** True if the response did not state its full length, so it may have been cut short unnoticed. */
  mayBeCut: boolean;
}

function onDisk<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw scratchError(error);
  }
}

/** Writes the body to `path`. It writes synchronously, because libuv's threads are busy with pictures. */
export async function saveDownload(
  reply: Reply,
  maxBytes: number,
  path: string,
): Promise<Download> {
  const file = onDisk(() => openSync(path, "w"));
  const bytes = await receiveUpTo(reply, maxBytes, (piece) =>
    onDisk(() => writeFileSync(file, piece)),
  ).finally(() => onDisk(() => closeSync(file)));
  if (bytes === 0) throw new TransientError("EMPTY", "the response is empty");
  const framing = headerOf(reply, "content-length") ?? headerOf(reply, "transfer-encoding");
  return { bytes, mayBeCut: framing === undefined || reply.status === 206 };
}
