import { execFileSync } from "node:child_process";

export const childrenOf = (parent) =>
  [...`${execFileSync("ps", ["-A", "-o", "pid=,ppid="])}`.matchAll(/(\d+) +(\d+)/g)]
    .filter(([, , ppid]) => Number(ppid) === parent)
    .map(([, pid]) => Number(pid));
