// Preloaded, it kills the process at its KILL_AT-th step that changes an output: a rename, a removal or a request.
const fs = require("node:fs");
const { subscribe } = require("node:diagnostics_channel");

let left = Number(process.env.KILL_AT);
const step = () => --left === 0 && process.kill(process.pid, "SIGKILL");
for (const name of ["renameSync", "rmSync", "appendFileSync"]) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    // Clearing the scratch folder changes nothing that lasts.
    if (name !== "rmSync" || !String(path).includes(".thumbs")) step();
    return original(path, ...rest);
  };
}
subscribe("http.client.request.start", ({ request }) => request.method !== "GET" && step());
