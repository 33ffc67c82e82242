/**
 * Keeps a hot loop from being inlined, as V8 does not see through a proxy. It would otherwise be
 * compiled again inside each caller, and with too little inlining budget left for its own helpers.
 */
export const hotLoop = <Loop extends (...values: never[]) => unknown>(loop: Loop): Loop =>
  new Proxy(loop, {});
