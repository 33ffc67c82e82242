import { statSync } from "node:fs";
import { resolve } from "node:path";
import { mayBeJpeg } from "../model/formats.ts";
import type { Task } from "../model/types.ts";
import type { Threads } from "./local.ts";
import { callingThread } from "./serial.ts";

/** The reduced decoder would hold the calling thread for a millisecond or two. */
const MOST_LIGHT_JPEG_BYTES = 256 << 10;

/**
 * Only the reduced JPEG decoder needs a worker. For any other job a thread just waits for sharp,
 * which has threads of its own, so the calling thread does that and spares the workers' start.
 */
export function sharingWith(pool: Threads): Threads {
  const here = callingThread(pool.capacity);
  return { ...pool, run: async (task) => (isLight(task) ? here : pool).run(task) };
}

const isLight = ({ job, roots }: Task): boolean =>
  !mayBeJpeg(job.path) ||
  statSync(resolve(roots[job.root], job.path)).size <= MOST_LIGHT_JPEG_BYTES;
