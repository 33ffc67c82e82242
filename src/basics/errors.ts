/** Stable names for what can go wrong. docs/errors.md explains each. */
export const ERROR_CODES = [
  "UNREADABLE",
  "BROKEN_LINK",
  "NOT_A_FILE",
  "EMPTY",
  "NOT_AN_IMAGE",
  "TRUNCATED",
  "CORRUPT",
  "TOO_MANY_PIXELS",
  "UNSUPPORTED",
  "OUTPUT_TOO_LARGE",
  "TOO_SMALL",
  "NOT_SELECTED",
  "DUPLICATE",
  "OPTED_OUT",
  "BAD_ROW",
  "TIMEOUT",
  "CRASHED",
  "BAD_NAME",
  "NAME_TOO_LONG",
  "NAME_COLLISION",
  "OUTPUT_EXISTS",
  "UNSAFE_OUTPUT",
  "WRITE_FAILED",
  "DISK_FULL",
  "READ_ONLY",
  "HTTP_STATUS",
  "NETWORK",
  "TOO_LARGE",
  "TOO_MANY_REDIRECTS",
  "BLOCKED",
  "JOB_REFUSED",
  "QUEUE_UNAVAILABLE",
  "PRUNE_REFUSED",
  "NEWER_JOURNAL",
  "BAD_OPTION",
  "BAD_INPUT",
  "BAD_OUTPUT",
  "BAD_INSTALL",
] as const;

/** A stable name for what went wrong. docs/errors.md explains each. */
export type ErrorCode = (typeof ERROR_CODES)[number];

/** An error as a plain object, which can be sent between threads and machines. */
export interface Failure {
  /** What went wrong, as a name that programs can rely on. */
  code: ErrorCode;
  /** What went wrong and what to do, for people. The wording can change between releases. */
  message: string;
  /** True if trying again later may work, as after a timeout, a 429, a 5xx or a network fault. */
  transient?: boolean;
}

/** The error that `thumbs()` and `thumbnail()` reject with. */
export class ThumbsError extends Error implements Failure {
  /** Always "ThumbsError". */
  override name = "ThumbsError";

  constructor(
    /** What went wrong, as a name that programs can rely on. */
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export const systemCode = (error: unknown): string | undefined =>
  (error as NodeJS.ErrnoException | undefined)?.code;

/** Returns an error's message without the system call and the absolute path that Node adds. */
export function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

export function toFailure(error: unknown, otherwise: ErrorCode): Failure {
  const code = error instanceof ThumbsError ? error.code : otherwise;
  const transient = (error as Failure | undefined)?.transient;
  return { code, message: reasonOf(error), ...(transient && { transient }) };
}

const WRITE_CODES: Record<string, ErrorCode> = {
  ENOSPC: "DISK_FULL",
  EDQUOT: "DISK_FULL",
  EROFS: "READ_ONLY",
  ENAMETOOLONG: "NAME_TOO_LONG",
};

export function writeError(error: unknown, what: string): ThumbsError {
  if (error instanceof ThumbsError) return error;
  const code = WRITE_CODES[systemCode(error) ?? ""] ?? "WRITE_FAILED";
  return new ThumbsError(code, `cannot write ${what}: ${reasonOf(error)}`);
}

/**
 * Returns the error for a failed write to the temporary folder that thumbs keeps for its outputs. A
 * lack of permission or a missing folder gets an error code that ends the whole run. Every output
 * is written to that folder first, so all later images would fail too.
 */
export function scratchError(error: unknown): ThumbsError {
  const { code, message } = writeError(error, "to the output folder");
  const cause = systemCode(error);
  if (cause === "EACCES" || cause === "EPERM") return new ThumbsError("READ_ONLY", message);
  return new ThumbsError(cause === "ENOENT" ? "BAD_OUTPUT" : code, message);
}

export const temporaryError = (error: unknown): ThumbsError =>
  writeError(error, "to the system's temporary folder");

/** Whether a source was left out on purpose, which is no failure. */
export const isSkip = ({ code }: Failure): boolean =>
  ["TOO_SMALL", "NOT_SELECTED", "DUPLICATE", "OPTED_OUT"].includes(code);

/** Whether every later image would fail in the same way. */
export const endsRun = ({ code }: Failure): boolean =>
  ["DISK_FULL", "READ_ONLY", "BAD_OUTPUT", "QUEUE_UNAVAILABLE", "BAD_INSTALL"].includes(code);

export const timedOut = (seconds: number): Failure => ({
  code: "TIMEOUT",
  message: `took longer than the --timeout of ${seconds} s`,
});

/** Wraps any error from reading a source as `UNREADABLE`, unless it already has a code of ours. */
export const unreadable = (error: unknown): ThumbsError =>
  error instanceof ThumbsError
    ? error
    : new ThumbsError("UNREADABLE", `cannot read it: ${reasonOf(error)}`);
