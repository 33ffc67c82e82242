/** Chooses the proxy for a URL from HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either letter case. */
import ipaddr from "ipaddr.js";
import { ThumbsError } from "./errors.ts";
import { literalAddress, matchesHost } from "./hosts.ts";

const variable = (name: string): string =>
  (process.env[name.toLowerCase()] || process.env[name] || "").trim();

function proxyNamed(name: string): string | undefined {
  const given = variable(name);
  if (!given) return undefined;
  const url = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.href;
  // The value is not shown, as it may hold a password.
  throw new ThumbsError("BAD_OPTION", `${name}: expected the http:// or https:// URL of a proxy`);
}

function isExempt(url: URL, entry: string): boolean {
  if (!ipaddr.isValidCIDR(entry)) {
    const host = ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry.replace(/^\*?\./, "");
    return matchesHost(url, host) || matchesHost(url, `*.${host}`);
  }
  const [literal, range] = [literalAddress(url), ipaddr.parseCIDR(entry)];
  const address = literal && ipaddr.parse(literal);
  return !!address && address.kind() === range[0].kind() && address.match(range);
}

/**
 * Returns a function that gives the proxy for a URL, or undefined for a direct connection. We do
 * not let undici read the proxy variables, because it does not tell us which proxy it chose, and it
 * does not accept IP ranges in NO_PROXY.
 */
export function proxyChooser(): (url: URL) => string | undefined {
  const [http, https] = [proxyNamed("HTTP_PROXY"), proxyNamed("HTTPS_PROXY")];
  const exempt =
    variable("NO_PROXY")
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return (url) => {
    const proxy = url.protocol === "https:" ? https : http;
    return proxy && !exempt.some((entry) => isExempt(url, entry)) ? proxy : undefined;
  };
}
