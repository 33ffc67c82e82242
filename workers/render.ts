/** Piscina's entry: a Task in, an Attempt out. */
export { stopIdleChildren } from "../src/image/decoders/idle-children.ts";
export { render as default } from "../src/image/render.ts";
export { warmUp } from "../src/image/warm-up.ts";
