import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SourceFile } from "../../dist/src/image/source-file.js";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

test("a source that changes while it is read gets a hash that nothing matches", async () => {
  const dir = folder({ "a.jpg": A });
  utimesSync(dir.path("a.jpg"), 1e9, 1e9);
  const file = new SourceFile(dir.path("a.jpg"));
  await file.load();
  assert.notEqual((await file.contentDuring(Promise.resolve())).hash, "");
  const changing = sleep(20).then(() => dir.write("a.jpg", Buffer.from(A).reverse()));
  assert.deepEqual(await file.contentDuring(changing), { hash: "" });
  file.close();
});
