import assert from "node:assert/strict";
import { test } from "node:test";
import { proxyChooser } from "../../../dist/src/basics/proxy.js";

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

test("NO_PROXY takes names with their subdomains, ports, addresses and ranges", (t) => {
  Object.assign(process.env, {
    HTTP_PROXY: "proxy.test:3128",
    no_proxy: "A.test, .b.test c.test:81,10.0.0.0/8,::1",
  });
  t.after(() => delete process.env.HTTP_PROXY && delete process.env.no_proxy);
  const proxyOf = (host) => proxyChooser()(new URL(`http://${host}/`));
  for (const host of ["a.test", "www.a.test", "b.test", "c.test:81", "10.1.2.3", "[::1]"])
    assert.equal(proxyOf(host), undefined, host);
  for (const host of ["aa.test", "c.test", "11.1.2.3", "[::2]"])
    assert.equal(proxyOf(host), "http://proxy.test:3128/", host);
});
