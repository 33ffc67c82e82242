/**
 * Stops V8 from inlining a hot function into its callers, by hiding it behind a proxy. If it were
 * inlined, V8 would compile it again for each caller, and would run out of budget to inline the
 * function's own helpers.
 */
export const hotLoop = <Loop extends (...values: never[]) => unknown>(loop: Loop): Loop =>
  new Proxy(loop, {});
