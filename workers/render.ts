/**
 * The entry point of a worker thread. Piscina calls the default export for each task, and calls the
 * other exports when a task names them.
 */
export { stopIdleChildren } from "../src/image/decoders/idle-children.ts";
export { render as default } from "../src/image/render.ts";
export { warmUp } from "../src/image/warm-up.ts";
