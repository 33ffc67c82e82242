/** Saves a response to a file. */
import { closeSync, openSync, writeFileSync } from "node:fs";
import { scratchError } from "../../basics/errors.ts";
import { TransientError } from "./failures.ts";
import { headerOf, type Reply, receiveUpTo } from "./fetcher.ts";

export interface Download {
  bytes: number;
  /** Without a length or chunks a body ends with its connection, and only a decoder sees a cut. */
  mayBeCut: boolean;
}

function onDisk<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw scratchError(error);
  }
}

/** Asynchronous writes would wait for libuv's threads, which are busy rendering. */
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
