import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import fc from "fast-check";
import { publicForm, withoutSecrets } from "../../../dist/src/sources/web/secrets.js";
import { folder, SEEDED } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { fetchAll, redirect, serve } from "../../helpers/web-server.js";

const shown = (path) => publicForm(new URL(path, "https://a.test")).href.slice(14);

test("signatures and tokens are dropped, and what chooses the picture stays", () => {
  const signatures = [
    "X-Amz-Algorithm=A&X-Amz-Credential=k%2F1&X-Amz-Date=2&X-Amz-Expires=3&X-Amz-SignedHeaders=host&X-Amz-Security-Token=t&X-Amz-Signature=s",
    "x-goog-algorithm=A&x-goog-date=2&x-goog-signature=s",
    "AWSAccessKeyId=k&Expires=1&Signature=s",
    "Policy=p&Signature=s&Key-Pair-Id=k",
    "sv=1&st=2&se=3&sr=b&sp=r&spr=https&skoid=o&sig=s",
    "q-sign-algorithm=sha1&q-ak=k&q-sign-time=1&q-key-time=1&q-signature=s",
    "ex=1&is=2&hm=s",
    "md5=s&expires=1",
    "token=s",
    "Access_Token=s",
    "api%5Fkey=s",
    "__token__=exp=1~hmac=s",
  ];
  const choice = "w=1+2&x-oss-process=image/resize,w_9&versionId=%7e&flag";
  for (const signature of signatures) {
    assert.equal(shown(`/a.jpg?${signature}`), "/a.jpg");
    assert.equal(shown(`/a.jpg?${signature}&${choice}`), `/a.jpg?${choice}`);
  }
  for (const path of ["/a.jpg?se=1&sp=2&is=3&expires=4&policy=5", "/a.jpg?key=b&md5=c", "/a.jpg?"])
    assert.equal(shown(path), path);
  assert.equal(shown("/a.jpg;jsessionid=s?w=1"), "/a.jpg?w=1");
  assert.equal(
    shown(`/resize?url=${encodeURIComponent("https://b.test/a.jpg?v=1&token=s")}&w=2`),
    `/resize?url=${encodeURIComponent("https://b.test/a.jpg?v=1")}&w=2`,
  );
});

test("pictures that only a token tells apart stay apart, without showing it", () => {
  const [one, two] = ["hunter1", "hunter2"].map((token) => shown(`/download?token=${token}`));
  assert.notEqual(one, two);
  assert.doesNotMatch(one + two, /hunter/);
  assert.equal(shown(one), one);
  assert.equal(shown("/download?id=7&token=hunter1"), "/download?id=7");
});

test("URLs are cleaned within other text, which is otherwise left as it is", () => {
  const cases = {
    "see https://me:pw@a.test/a.jpg?token=s and <HTTP://B.test/b.png?w=1&amp;sig=s>":
      "see https://a.test/a.jpg and <HTTP://B.test/b.png?w=1>",
    "https://a.test/my cat.jpg?token=s": "https://a.test/my cat.jpg",
    "https://a.test/a.jpg https://a.test/b.jpg?token=s":
      "https://a.test/a.jpg https://a.test/b.jpg",
    "https://a.test/1#access_token=s": "https://a.test/1",
    '{"u":"https://a.test/a.jpg?token=s"}': '{"u":"https://a.test/a.jpg"}',
  };
  for (const [text, expected] of Object.entries(cases))
    assert.equal(withoutSecrets(text), expected);
  const pieces = fc.constantFrom(
    ..."https:// :// / ? # & = % ; é a.jpg w=1 , +".split(" "),
    " ",
    "\n",
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      assert.equal(withoutSecrets(parts.join("")), parts.join(""));
    }),
    SEEDED,
  );
});

test("a signed URL is requested whole, stored nowhere, and fresh when signed again", async (t) => {
  const A = await jpeg();
  const site = await serve(t, (url) => {
    if (url.startsWith("/b.jpg")) return redirect("/a.jpg?private=hunter&X-Amz-Signature=hunter");
    return /^\/a.jpg.*Signature=hunter/.test(url) ? A : undefined;
  });
  const dir = folder();
  for (const [round, expected] of ["done", "fresh"].entries()) {
    const urls = ["a", "b", "lost"].map((name) =>
      site.url(`/${name}.jpg?X-Amz-Signature=hunter${round}`),
    );
    const run = await fetchAll(dir, urls, ["--manifest", "--gallery", "--verbose"]).ended;
    assert.deepEqual(run.outcomes, {
      [site.url("/a.jpg")]: expected,
      [site.url("/b.jpg")]: expected,
      [site.url("/lost.jpg")]: "HTTP_STATUS",
    });
    const stored = readdirSync(dir.root, { recursive: true }).filter((path) =>
      /\.(log|json|html)$/.test(path),
    );
    assert.ok(stored.length >= 3);
    assert.doesNotMatch([run.stdout, run.stderr, ...stored.map(dir.read)].join(), /hunter/);
  }
});
