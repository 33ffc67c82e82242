import { mkdirSync, symlinkSync } from "node:fs";
import { folder, until } from "./command.js";

/** Storage with these files, and the workers and submitters that share it. `options` go to `start`. */
export function machines(t, url, files, options) {
  const dir = folder(files);
  mkdirSync(dir.path("out"));
  // Workers reach the same storage by other paths.
  const mount = folder();
  for (const name of ["in", "out"])
    symlinkSync(dir.path(name), mount.path(`shared-${name}`), "junction");
  const start = (where, args) => {
    const run = where.start([...args, "--queue", url], options);
    t.after(() => run.child.kill("SIGKILL"));
    return run;
  };
  const worker = async () => {
    const args = "worker --input-root shared-in --output-root shared-out -j 1 --verbose";
    const run = start(mount, args.split(" "));
    await until(() => run.stderr.includes("serving") || run.code !== undefined);
    return run;
  };
  const submit = (...args) =>
    start(dir, [...(args.length ? args : ["in", "out", "--manifest"]), "--json"]);
  return { dir, worker, submit };
}
