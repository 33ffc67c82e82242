/** Reads and matches the host of a URL, without resolving it. */
import { isIP } from "node:net";

/** Returns the URL's IP address if its host is written as one, and undefined for a host name. */
export function literalAddress({ hostname }: URL): string | undefined {
  const bare = hostname.replace(/^\[|\]$/g, "");
  return isIP(bare) ? bare : undefined;
}

/** Whether the URL's host matches a pattern, which may start with `*` and may end in a port. */
export function matchesHost(url: URL, pattern: string): boolean {
  const subject = /:\d+$/.test(pattern)
    ? `${url.hostname}:${url.port || defaultPort(url)}`
    : url.hostname;
  return pattern.startsWith("*") ? subject.endsWith(pattern.slice(1)) : subject === pattern;
}

const defaultPort = ({ protocol }: URL): number => (protocol === "https:" ? 443 : 80);
