import assert from "node:assert/strict";
import { thumbs } from "batch-thumbs";
import { folder } from "./command.js";
import { look } from "./pictures.js";

/** The first output for one source. */
export async function thumbOf(name, bytes, options) {
  const dir = folder({ [name]: bytes });
  const { results } = await thumbs({ input: dir.path(name), output: dir.path("out"), ...options });
  assert.equal(results[0].status, "done", results[0].error?.message);
  const [{ path, width, height }] = results[0].outputs;
  assert.equal((await look(dir.path("out", path))).size, `${width}x${height}`);
  return dir.read(`out/${path}`);
}
