import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { contentHasher, trustedTime } from "../../dist/src/basics/stamp.js";
import { SEEDED } from "../helpers/command.js";

test("a content hash depends on every byte, and not on how they are split", () => {
  const hash = (...pieces) => {
    const hasher = contentHasher();
    for (const piece of pieces) hasher.update(piece);
    return hasher.digest();
  };
  const holds = fc.property(
    fc.uint8Array({ minLength: 1, maxLength: 300, size: "max" }),
    fc.nat(),
    (bytes, place) => {
      const at = place % bytes.length;
      assert.equal(hash(bytes.subarray(0, at), bytes.subarray(at)), hash(bytes));
      assert.notEqual(hash(bytes.with(at, bytes[at] ^ 1)), hash(bytes));
    },
  );
  fc.assert(holds, SEEDED);
});

test("an mtime within a clock tick of the read is not trusted", () => {
  assert.deepEqual(
    [trustedTime(5000.5, 5005), trustedTime(5000.5, 5100), trustedTime(5000, 6500)],
    [-1, 5000.5, -1],
  );
});
