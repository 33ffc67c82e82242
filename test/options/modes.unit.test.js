import assert from "node:assert/strict";
import { test } from "node:test";
import { asFlag, toSettings } from "../../dist/src/options/settings.js";

const FOLDERS = { input: "in", output: "out" };

test("an option that the run cannot honour is refused, with the reason", () => {
  const cases = [
    [{ title: "x" }, "--title needs --gallery"],
    [{ baseUrl: "/img" }, "--base-url needs thumbs html or --manifest"],
    [{ sizes: "50vw" }, "--sizes needs thumbs html"],
    [{ maxBytes: 200_000 }, /--max-bytes needs a URL.*--max-output/],
    [{ takeOptedOut: true }, "--take-opted-out needs --tar"],
    [{ name: "{column:sku}.{ext}" }, /needs a table/],
    [{ fromList: "t.csv", tar: 5, revalidate: true }, "--revalidate cannot be used with --tar"],
    [
      { fromList: "t.csv", prune: true },
      "--prune cannot be used with --from-list, unless you also pass --tar",
    ],
    [{ input: "a.jpg", output: "b.jpg", manifest: true }, /--manifest.*one file/],
    [{ gallery: true }, "--gallery cannot be used with thumbs html", "html"],
    [
      { input: undefined, output: undefined, size: 9 },
      "--size cannot be used with thumbs worker",
      "worker",
    ],
  ];
  for (const [options, message, command] of cases)
    assert.throws(() => toSettings({ ...FOLDERS, ...options }, asFlag, { command }), {
      code: "BAD_OPTION",
      message,
    });
});

test("an option that is turned off suits any mode", () => {
  const settings = toSettings({
    fromList: "t.csv",
    output: "out",
    tar: 5,
    revalidate: false,
    gallery: false,
  });
  assert.equal(settings.tar, 5);
});

test("a config file's option gives way to the command line, but not to another of its own", () => {
  const config = { ...FOLDERS, gallery: true, title: "x", tar: 5 };
  const from = (...keys) => toSettings(config, asFlag, { fromFile: new Set(keys) });
  const { gallery, title, tar } = from("gallery", "title");
  assert.deepEqual([gallery, title, tar], [false, undefined, 5]);
  const watching = { ...FOLDERS, dryRun: true, watch: true };
  assert.throws(() => toSettings(watching, asFlag, { fromFile: new Set(["dryRun"]) }), /--dry-run/);
  assert.throws(() => from("gallery", "title", "tar"), /--gallery cannot be used with --tar/);
});

test("a preset's logo replaces an inherited watermark text", () => {
  const presets = { logo: { watermark: "logo.png" }, text: {} };
  const settings = toSettings({ ...FOLDERS, watermarkText: "Hi", presets });
  assert.deepEqual(
    settings.presets.map(({ watermark, watermarkText }) => watermarkText || watermark),
    ["logo.png", "Hi"],
  );
});
