import assert from "node:assert/strict";
import { test } from "node:test";
import { folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { serve } from "../../helpers/web-server.js";

test("--save-pages follows the server, but keeps a page that was edited", async (t) => {
  const routes = { "/a.html": "<img src=a.jpg>", "/a.jpg": await jpeg(40, 30) };
  const site = await serve(t, routes);
  const dir = folder();
  const saved = `pages/${site.dir}/a.html`;
  const crawl = (...flags) =>
    dir.run("crawl", site.url("/a.html"), "out", "--save-pages", "pages", ...flags);
  await crawl();
  routes["/a.html"] += "News";
  assert.deepEqual([(await crawl()).code, `${dir.read(saved)}`], [0, routes["/a.html"]]);

  dir.write(saved, "My notes");
  const { code, outcomes } = await crawl();
  assert.deepEqual(
    [code, outcomes, `${dir.read(saved)}`],
    [1, { [site.url("/a.html")]: "OUTPUT_EXISTS", [site.url("/a.jpg")]: "fresh" }, "My notes"],
  );
  assert.deepEqual([(await crawl("--force")).code, `${dir.read(saved)}`], [0, routes["/a.html"]]);
});
