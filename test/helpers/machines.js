import { mkdirSync, symlinkSync } from "node:fs";
import { folder, until } from "./command.js";
import { has } from "./platform.js";

/** Storage with these files, and the workers and submitters that share it. `options` go to `start`. */
export function machines(t, url, files, options) {
  const dir = folder(files);
  mkdirSync(dir.path("out"));
  // Workers reach the same storage by other paths, where there are links to make them.
  const mount = folder();
  const [input, output] = ["in", "out"].map((name) => {
    if (!has("symlinks")) return dir.path(name);
    symlinkSync(dir.path(name), mount.path(`shared-${name}`));
    return `shared-${name}`;
  });
  const start = (where, args) => {
    const run = where.start([...args, "--queue", url], options);
    t.after(() => run.child.kill("SIGKILL"));
    return run;
  };
  const worker = async () => {
    const roots = ["--input-root", input, "--output-root", output];
    const run = start(mount, ["worker", ...roots, "-j", 1, "--verbose"]);
    await until(() => run.stderr.includes("serving") || run.code !== undefined);
    return run;
  };
  const submit = (...args) =>
    start(dir, [...(args.length ? args : ["in", "out", "--manifest"]), "--json"]);
  return { dir, worker, submit };
}
