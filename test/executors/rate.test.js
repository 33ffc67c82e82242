import assert from "node:assert/strict";
import { test } from "node:test";
import { folder } from "../helpers/command.js";
import { manyJpegs } from "../helpers/pictures.js";

test("--rate holds work back, but not fresh files", async () => {
  const dir = folder(await manyJpegs(6));
  assert.ok((await dir.run("in", "out", "--rate", 5)).summary.seconds >= 1);
  assert.equal((await dir.run("in", "out", "--rate", 0.0001)).summary.fresh, 6);
});
