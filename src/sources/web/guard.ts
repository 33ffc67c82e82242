/** Where a request may go. These are pure decisions, and connect to nothing. */
import ipaddr from "ipaddr.js";
import { literalAddress, matchesHost } from "../../basics/hosts.ts";

/** Not loopback, private, link-local, or an IPv6 form that leads to one. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv4") return parsed.range() === "unicast";
  // An IPv6-only network reaches IPv4 hosts through this prefix.
  if (parsed.range() === "rfc6052")
    return isPublicAddress(parsed.toByteArray().slice(12).join("."));
  return parsed.range() === "unicast" && parsed.match(ipaddr.parseCIDR("2000::/3"));
}

/**
 * Why a URL may not be fetched, judged by its text. `mayBePrivate` holds for a URL that the user
 * gave, and for one that came from a private address. Names are judged again once resolved.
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
