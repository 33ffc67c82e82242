import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { example } from "../helpers/examples.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

test(
  "the upload server answers a picture with its thumbnail, and anything else with its fault",
  needs("symlinks"),
  async (t) => {
    const options = {
      cwd: example("upload-server").root,
      env: { ...process.env, PORT: "0", TIMEOUT: "3" },
    };
    const server = spawn(process.execPath, ["server.js"], options);
    t.after(() => server.kill());
    const address = `${await once(server.stdout, "data")}`.trim();
    const post = (body, query = "") => fetch(address + query, { method: "POST", body });
    const photo = await jpeg(600, 400);

    const good = await post(photo, "?size=300");
    assert.equal(good.headers.get("content-type"), "image/webp");
    await assertCard(Buffer.from(await good.arrayBuffer()), "300x200");
    for (const [body, query, status, code] of [
      ["some text", "", 415, "NOT_AN_IMAGE"],
      [photo.subarray(0, photo.length >> 1), "", 422, "TRUNCATED"],
      [photo, "?size=big", 400, "BAD_OPTION"],
      ["", "", 400, "EMPTY"],
    ]) {
      const bad = await post(body, query);
      assert.deepEqual([bad.status, (await bad.json()).code], [status, code]);
    }

    // Like many clients, this one reads the answer only when it has sent all that it is going to.
    const answerTo = async (declared, sent) => {
      const socket = connect(new URL(address).port, "127.0.0.1").pause();
      t.after(() => socket.destroy());
      socket.write(`POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${declared}\r\n\r\n`);
      if (!socket.write(Buffer.alloc(sent))) await once(socket, "drain");
      return `${await once(socket.resume(), "data")}`;
    };
    assert.match(await answerTo(90e6, 90e6), /^HTTP\/1.1 413 /);
    assert.match(await answerTo(1000, 10), /^HTTP\/1.1 408 /);
  },
);
