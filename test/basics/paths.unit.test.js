import assert from "node:assert/strict";
import { posix, win32 } from "node:path";
import { test } from "node:test";
import { retryWhileInUse } from "../../dist/src/basics/move.js";
import { commonFolder, isWithin, withoutRoot } from "../../dist/src/basics/paths.js";
import { matchesAny, withSlashes } from "../../dist/src/plan/filter.js";

test("a file from elsewhere is named by its whole path, with its drive or share", () => {
  const paths = [
    "D:\\x\\a.jpg",
    "E:\\x\\a.jpg",
    "\\\\nas\\photos\\x\\a.jpg",
    "\\\\?\\D:\\x\\a.jpg",
  ];
  assert.deepEqual(
    paths.map((path) => withoutRoot(path, win32)),
    ["D/x/a.jpg", "E/x/a.jpg", "nas/photos/x/a.jpg", "D/x/a.jpg"],
  );
  assert.equal(withoutRoot("/x/a\\b.jpg", posix), "x/a\\b.jpg");
});

test("another drive or share is outside a folder, and letter case is not", () => {
  const paths = ["d:\\IN\\a.jpg", "E:\\in\\a.jpg", "\\\\nas\\in\\a.jpg", "D:\\in-other\\a.jpg"];
  assert.deepEqual(
    paths.map((path) => isWithin("D:\\in", path, win32)),
    [true, false, false, false],
  );
  assert.equal(commonFolder(["D:\\in\\a", "D:\\in\\b"], win32), "D:\\in");
});

test("a backslash in a filter separates folders, unless it escapes a wildcard", () => {
  assert.ok(matchesAny(["trip\\raw"])("trip/raw/a.jpg"));
  assert.ok(matchesAny(["photos \\[2024\\]"])("photos [2024]/a.jpg"));
  assert.deepEqual(
    [true, false].map((isWindows) => withSlashes("a\\*.jpg", isWindows)),
    ["a/*.jpg", "a\\*.jpg"],
  );
});

test("a file that is in use is tried again, and no other fault is", () => {
  const failing =
    (...codes) =>
    () => {
      if (codes.length > 0) throw Object.assign(new Error(), { code: codes.shift() });
    };
  retryWhileInUse(failing("EBUSY", "EPERM"), [0, 0]);
  assert.throws(() => retryWhileInUse(failing("EBUSY", "EPERM"), [0]), { code: "EPERM" });
  assert.throws(() => retryWhileInUse(failing("ENOSPC"), [0]), { code: "ENOSPC" });
});
