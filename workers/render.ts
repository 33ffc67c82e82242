/** Piscina's entry: a Task in, an Attempt out. */
export { render as default } from "../src/image/render.ts";
