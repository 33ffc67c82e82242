import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { publicForm, withoutSecrets } from "../../../dist/src/sources/web/secrets.js";
import { SEEDED } from "../../helpers/command.js";

/** Of "s". Stored names hold it, so it must not change. */
const HASH = "~043a718774c572bd";
const shown = (path) => publicForm(new URL(path, "https://a.test")).href.slice(14);

test("a provider's signature is dropped, and what chooses the picture stays", () => {
  const signatures = [
    "X-Amz-Algorithm=A&X-Amz-Credential=k%2F1&X-Amz-Date=2&X-Amz-Expires=3&X-Amz-SignedHeaders=host&X-Amz-Security-Token=t&X-Amz-Signature=s",
    "x-goog-algorithm=A&x-goog-date=2&x-goog-signature=s",
    "AWSAccessKeyId=k&Expires=1&Signature=s",
    "Policy=p&Signature=s&Key-Pair-Id=k",
    "sv=1&st=2&se=3&sr=b&sp=r&spr=https&skoid=o&sig=s",
    "q-sign-algorithm=sha1&q-ak=k&q-sign-time=1&q-key-time=1&q-signature=s",
    "ex=1&is=2&hm=s",
    "md5=_e4Nc3iduzkWRm01TBBNYw&expires=1",
    "temp_url_sig=s&temp_url_expires=1",
    "Expires=1&KeyName=k&Signature=s",
    "__token__=exp=1~hmac=s",
  ];
  const choice = "w=1+2&x-oss-process=image/resize,w_9&versionId=%7e&flag";
  for (const signature of signatures) {
    assert.equal(shown(`/a.jpg?${signature}`), "/a.jpg");
    assert.equal(shown(`/download?${signature}&${choice}`), `/download?${choice}`);
  }
  const plain = [
    "/a.jpg?se=1&sp=2&is=3&expires=4&policy=5",
    "/get?md5=5d41402abc4b2a76b9719d911017c592&expires=1",
    "/a@2x%20b.jpg?author=a&keyword=b&design=c&key=&text=why%3F+a%40b.c&u=https%3A%2F%2Fb.test",
    "/a.jpg?",
  ];
  for (const path of plain) assert.equal(shown(path), path);
  assert.equal(
    shown(`/resize?url=${encodeURIComponent("https://me:pw@b.test/a.jpg?v=1&sv=1&sig=s")}&w=2`),
    `/resize?url=${encodeURIComponent("https://b.test/a.jpg?v=1")}&w=2`,
  );
});

test("any other secret keeps URLs apart without being shown, whatever the path looks like", () => {
  const names = `token key secret auth access_key Access_Token api%5Fkey apikey accessKeyId sig signature
    jwt hmac password userPwd client_secret subscription-key auth[0] PHPSESSID X-Amz-Security-Token`;
  const inner = (pair) => encodeURIComponent(`https://b.test/a.jpg?${pair}`);
  const places = [
    (pair) => `/download?${pair}`,
    (pair) => `/api/v1/image?${pair}`,
    (pair) => `/a.jpg?id=7&${pair}&expires=1`,
    (pair) => `/a.jpg?X-Goog-Signature=s&w=1;${pair}`,
    (pair) => `/a.jpg;${pair}?w=1`,
    (pair) => `/resize?url=${inner(pair)}`,
    (pair) => `/resize?url=${encodeURIComponent(`/a.jpg?${pair}`)}`,
    (pair) => `/resize/${inner(pair)}/a.jpg`,
    (pair) => `/a?${"u=/a?".repeat(5000)}${pair}`,
  ];
  for (const name of names.split(/\s+/)) {
    for (const place of places) {
      const [one, two] = ["hunter1", "hunter2"].map((value) => shown(place(`${name}=${value}`)));
      assert.notEqual(one, two);
      assert.doesNotMatch(one + two, /hunter/);
      assert.equal(shown(one), one);
    }
  }
  assert.equal(shown("/download?token=s"), `/download?token=${HASH}`);
});

test("URLs are cleaned within other text, which is otherwise left as it is", () => {
  const cases = {
    "see https://me:pw@a.test/a.jpg?hdnts=s and <HTTP://B.test/b.png?w=1&amp;sig=s>": `see https://a.test/a.jpg and <HTTP://B.test/b.png?w=1&amp;sig=${HASH}>`,
    "https://a.test/my cat.jpg?token=s": `https://a.test/my cat.jpg?token=${HASH}`,
    "https://a.test/a.jpg https://a.test/b.jpg?hdnts=s":
      "https://a.test/a.jpg https://a.test/b.jpg",
    "https://a.test/1#access_token=s": `https://a.test/1#access_token=${HASH}`,
    '{"u":"https://a.test/a.jpg?key=s"}': `{"u":"https://a.test/a.jpg?key=${HASH}"}`,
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
