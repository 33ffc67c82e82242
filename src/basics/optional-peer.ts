import { type Failure, systemCode, ThumbsError } from "./errors.ts";

/**
 * Waits for the `import()` of an optional peer dependency, and throws `whenMissing` if it is not
 * installed. Callers import it by a literal name, which tools that trace a server's files can follow.
 */
export async function optionalPeer<T>(importing: Promise<T>, whenMissing: Failure): Promise<T> {
  try {
    return await importing;
  } catch (error) {
    if (!systemCode(error)?.endsWith("MODULE_NOT_FOUND")) throw error;
    throw new ThumbsError(whenMissing.code, whenMissing.message);
  }
}
