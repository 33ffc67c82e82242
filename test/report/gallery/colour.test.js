import assert from "node:assert/strict";
import { test } from "node:test";
import { folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";

test("a gallery is the same whichever outputs were fresh, and follows a retouched picture", async () => {
  const dir = folder({ "in/a.jpg": await jpeg(900, 600, { texture: 60 }) });
  const pictureIn = async (output) => {
    await dir.run("in", output, "-s", "64,400", "--gallery");
    return JSON.parse(/id="data">(.*)<\/script>/.exec(dir.read(`${output}/index.html`))[1])
      .pictures[0];
  };
  const expected = await pictureIn("at-once");
  assert.match(expected.colour, /^#[\da-f]{6}$/);
  for (const [output, ...flags] of [
    ["no-gallery", "-s", "64,400"],
    ["had-smaller", "-s", "16,64,400", "--gallery"],
    ["had-other-large", "-s", "64,200", "--gallery"],
  ]) {
    await dir.run("in", output, ...flags);
    assert.deepEqual(await pictureIn(output), expected, output);
  }
  dir.write("in/a.jpg", await jpeg(900, 600));
  assert.notEqual((await pictureIn("at-once")).renditions[0][0], expected.renditions[0][0]);
});
