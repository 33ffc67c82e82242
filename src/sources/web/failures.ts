/** Turns HTTP and network failures into errors that say whether a retry could succeed. */
import { STATUS_CODES } from "node:http";
import { type ErrorCode, reasonOf, systemCode, ThumbsError } from "../../basics/errors.ts";

/** A failure that may not happen again: a timeout, a busy server or a fault in the network. */
export class TransientError extends ThumbsError {
  readonly transient = true;
}

export class HttpError extends ThumbsError {
  readonly transient: boolean;

  constructor(readonly status: number) {
    super("HTTP_STATUS", `the server answered ${status} ${STATUS_CODES[status] ?? ""}`.trim());
    // These statuses are worth a retry. 407 is among them because it comes from the proxy, so the
    // URL itself may well be fine.
    this.transient = status >= 500 || [407, 408, 425, 429].includes(status);
  }
}

export const isTransient = (error: unknown): boolean =>
  (error as { transient?: boolean } | undefined)?.transient === true;

/**
 * Matches the codes of errors that a retry cannot fix: an unknown host, a bad certificate, or
 * invalid HTTP or compressed data.
 */
const PERMANENT_CODES =
  /^(ENOTFOUND|HPE_|Z_|ERR__ERROR|ERR_SSL|UND_ERR_HEADERS_OVERFLOW)|CERT|UNABLE_TO_/;
/** These codes mean that the response was cut short. zlib reports that as Z_BUF_ERROR. */
const CUT_CODES = /^(ECONNRESET|EPIPE|UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH)|Z_BUF_ERROR)$/;
const REASONS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host's name could not be looked up",
};

export function networkError(error: unknown): ThumbsError {
  if (error instanceof ThumbsError) return error;
  const cause = String(systemCode(error) ?? "");
  // When a chunked body ends early, undici's error has no code, so it is recognised by its message.
  if (CUT_CODES.test(cause) || reasonOf(error).includes("Invalid EOF state"))
    return new TransientError("NETWORK", "cannot fetch it: the connection was cut");
  const isPermanent = PERMANENT_CODES.test(cause) || (error as Error).name === "HTTPParserError";
  // A system error's message holds IP addresses that vary between runs, so only its code is shown.
  const isBrief = (error as NodeJS.ErrnoException).syscall || error instanceof AggregateError;
  const reason = REASONS[cause] ?? (isBrief ? cause : reasonOf(error));
  const failure: [ErrorCode, string] = ["NETWORK", `cannot fetch it: ${reason}`];
  return isPermanent ? new ThumbsError(...failure) : new TransientError(...failure);
}
