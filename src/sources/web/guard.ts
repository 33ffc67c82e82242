/** Decides which URLs and addresses may be fetched, so that a public page cannot reach a private network. */
import ipaddr from "ipaddr.js";
import { literalAddress, matchesHost } from "../../basics/hosts.ts";

/** Returns false for a loopback, private or link-local address, also when it is wrapped in IPv6. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv4") return parsed.range() === "unicast";
  // A NAT64 address stands for the IPv4 address in its last four bytes, so that one is checked.
  if (parsed.range() === "rfc6052")
    return isPublicAddress(parsed.toByteArray().slice(12).join("."));
  return parsed.range() === "unicast" && parsed.match(ipaddr.parseCIDR("2000::/3"));
}

/**
 * Returns the reason why a URL may not be fetched, or undefined if there is none. Only the scheme
 * and a literal IP address are checked here. A host name is checked later, when it is resolved.
 * `mayBePrivate` allows a private address, and is true if the user gave the URL or a private host
 * linked to it.
 */
export function refusalOf(url: URL, mayBePrivate: boolean): string | undefined {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    return `a ${url.protocol} URL is never followed`;
  const literal = literalAddress(url);
  return literal && addressRefusal([literal], mayBePrivate);
}

export function addressRefusal(addresses: string[], mayBePrivate: boolean): string | undefined {
  const other = mayBePrivate ? undefined : addresses.find((address) => !isPublicAddress(address));
  return other && `a public site may not lead to the private address ${other}`;
}

/** Whether a URL is on the start site (with or without `www.`), or on a host that was allowed. */
export function isAllowedHost(url: URL, start: URL, allowed: string[]): boolean {
  const bare = ({ host }: URL): string => host.replace(/^www\./, "");
  return bare(url) === bare(start) || allowed.some((pattern) => matchesHost(url, pattern));
}
