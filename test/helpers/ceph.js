// A real S3 server on loopback: Ceph's gateway, with one monitor and one store in memory.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { folder } from "./command.js";

export const ACCESS_KEY = "THUMBSTESTACCESSKEY";
export const SECRET_KEY = "thumbs-test-secret-key";
const START_MS = 180_000;

async function freePorts(count) {
  const probes = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

/** Gives its port. It needs Debian's radosgw, ceph-mon and ceph-osd, and ends with this process. */
export async function startCeph() {
  const dir = folder();
  const [monitorPort, port] = await freePorts(2);
  const [cluster, monitor] = [randomUUID(), `v2:127.0.0.1:${monitorPort}`];
  const settings = {
    fsid: cluster,
    mon_host: monitor,
    public_addr: "127.0.0.1",
    cluster_addr: "127.0.0.1",
    auth_cluster_required: "none",
    auth_service_required: "none",
    auth_client_required: "none",
    ms_mon_client_mode: "crc",
    // The monitor would refuse to start on a disk that is nearly full.
    mon_data_avail_crit: 0,
    osd_objectstore: "memstore",
    memstore_device_bytes: 8 * 2 ** 30,
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 1,
    osd_pool_default_pgp_num: 1,
    osd_crush_chooseleaf_type: 0,
    rgw_frontends: `beast endpoint=127.0.0.1:${port}`,
    run_dir: dir.root,
    crash_dir: dir.root,
    log_file: dir.path("$name.log"),
    mon_cluster_log_file: dir.path("cluster.log"),
    ...Object.fromEntries(["mon", "osd", "rgw"].map((part) => [`${part}_data`, dir.path(part)])),
  };
  for (const part of ["mon", "osd", "rgw"]) mkdirSync(dir.path(part));
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  dir.write("ceph.conf", `[global]\n${lines.join("")}`);

  const env = { ...process.env, CEPH_CONF: dir.path("ceph.conf") };
  const run = (program, ...args) => promisify(execFile)(program, args, { env, timeout: START_MS });
  function keepRunning(program, ...args) {
    const daemon = spawn(program, ["-f", ...args], { env, stdio: "ignore" });
    daemon.unref();
    process.prependListener("exit", () => daemon.kill("SIGKILL"));
  }
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

  const map = dir.path("monmap");
  await run("monmaptool", "--create", "--fsid", cluster, "--addv", "a", `[${monitor}]`, map);
  await run("ceph-mon", "--id", "a", "--mkfs", "--monmap", map);
  keepRunning("ceph-mon", "--id", "a");
  const id = (await run("ceph", "osd", "create")).stdout.trim();
  await run("ceph-osd", "--id", id, "--mkfs");
  keepRunning("ceph-osd", "--id", id);
  keepRunning("radosgw", "--name", "client.admin");
  const answers = () => fetch(`http://127.0.0.1:${port}`).then(Boolean, () => false);
  for (const deadline = Date.now() + START_MS; !(await answers()); await sleep(200))
    if (Date.now() > deadline) throw new Error("Ceph's gateway did not start");
  const keys = ["--access-key", ACCESS_KEY, "--secret", SECRET_KEY];
  await run(
    "radosgw-admin",
    "user",
    "create",
    "--uid",
    "tests",
    "--display-name",
    "tests",
    ...keys,
  );
  return port;
}
