import assert from "node:assert/strict";
import { test } from "node:test";
import { addressRefusal, isAllowedHost, refusalOf } from "../../../dist/src/sources/web/guard.js";

test("a public site cannot lead to a private address, however it is spelled", () => {
  const hosts =
    "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [2002:a00:1::]";
  for (const url of hosts.split(" ").map((host) => new URL(`http://${host}/`))) {
    assert.match(refusalOf(url, false), /private/, url.href);
    assert.equal(refusalOf(url, true), undefined);
  }
  for (const host of ["93.184.216.34", "[2606:2800:220:1::]", "site.test"])
    assert.equal(refusalOf(new URL(`https://${host}/`), false), undefined);
  assert.match(refusalOf(new URL("file:///a.jpg"), true), /never/);
  assert.match(addressRefusal(["93.184.216.34", "10.0.0.1"], false), /10\.0\.0\.1/);
});

test("which hosts count as the site", () => {
  const allows = (url, ...hosts) =>
    isAllowedHost(new URL(url), new URL("http://site.test/"), hosts);
  assert.deepEqual(
    [
      allows("https://www.site.test/"),
      allows("http://a.cdn.test/", "*.cdn.test"),
      allows("http://x.test:81/", "x.test:81"),
    ],
    [true, true, true],
  );
  assert.deepEqual(
    [
      allows("http://site.test:81/"),
      allows("http://site.test.x.test/"),
      allows("http://xcdn.test/", "*.cdn.test"),
    ],
    [false, false, false],
  );
});
