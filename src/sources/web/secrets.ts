/** Keeps passwords, signatures and tokens out of whatever is named, stored or shown. */
import { createHash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { isPictureName } from "../../plan/input-formats.ts";

const anyOf = (names: string): RegExp => new RegExp(`^(${names.replace(/\s+/g, "|")})$`, "i");

const SECRET = anyOf(
  String.raw`x-(amz|goog|oss|tos)-(signature(-version)?|credential|security-token|algorithm|date|expires|signedheaders|content-sha256)
  (aws|oss)?accesskeyid googleaccessid key-pair-id q-(sign-\w+|signature|ak|key-time|header-list|url-param-list)
  (x-)?signature sig hmac jwt token __token__ hdnts hdnea hdntl authorization tempauth password oauth_\w+
  (access|auth|id|api|private|security|session)[-_]?token (api|auth)[-_]?key client[-_]?secret phpsessid jsessionid`,
);

/** Names too plain to drop, unless the parameters on the left show that they belong to a signature. */
const SCHEMES: [signs: string[], parts: RegExp][] = [
  // S3 version 2, CloudFront, Cloud CDN and Laravel
  [["signature"], anyOf("expires policy keyname urlprefix")],
  [["x-signature"], anyOf("x-expires")],
  [["token"], anyOf("expires")],
  [["sig"], anyOf("exp expires")],
  [["hmac"], anyOf("exp expires")],
  // Azure's shared access signatures
  [["sig", "sv"], anyOf("s[eiprstv] spr sip srt sdd ses scid sk(oid|tid|[estv]) s[au]oid")],
  // nginx's secure links
  [["md5", "expires"], anyOf("md5 expires")],
  // Discord's and Meta's content networks
  [["ex", "is", "hm"], anyOf("ex is hm")],
  [["oh", "oe"], anyOf("oh oe _nc_(ohc|oc|gid)")],
];

/** In `/download?token=…` the token is all that tells one picture from the next. */
const MAY_IDENTIFY = anyOf("token jwt sig");
const DIGEST = /^~[\da-f]{16}$/;
const digestOf = (value: string): string =>
  DIGEST.test(value) ? value : `~${createHash("sha256").update(value).digest("hex").slice(0, 16)}`;

/** The parameters that stay keep their order and spelling, since names are made from them. */
function publicQuery(path: string, query: string): string {
  const parameters = query.split("&").map((text) => {
    const [key] = text.split("=", 1);
    const name = percentDecode(key).replace(/^amp;/, "").toLowerCase();
    return { text, key, name, value: text.slice(key.length + 1) };
  });
  const has = (wanted: string): boolean => parameters.some(({ name }) => name === wanted);
  const secrets = [SECRET, ...SCHEMES.flatMap(([signs, parts]) => (signs.every(has) ? parts : []))];
  const kept = parameters.filter(({ name }) => !secrets.some((secret) => secret.test(name)));
  const isNamed = isPictureName(path) || /\d/.test(path + kept.map(({ text }) => text).join());
  const isIdentity = (name: string): boolean => !isNamed && !has("sv") && MAY_IDENTIFY.test(name);
  const isKept = new Set(kept);
  return parameters
    .flatMap((parameter) => {
      const { text, key, name, value } = parameter;
      if (!isKept.has(parameter)) return isIdentity(name) ? `${key}=${digestOf(value)}` : [];
      // An image proxy takes another URL as a parameter.
      const inner = /^https?(:|%3A)/i.test(value) ? percentDecode(value) : "";
      const cleaned = withoutSecrets(inner);
      return cleaned === inner ? text : `${key}=${encodeURIComponent(cleaned)}`;
    })
    .join("&");
}

function cleanUrl(url: string): string {
  const [, scheme, host, fullPath, query, fragment] =
    /^([^/]*\/\/)(?:[^/?#]*@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s.exec(url) ?? [];
  const path = fullPath.replace(/;jsessionid=[^/;]*/i, "");
  const part = (mark: string, text: string | undefined): string => {
    if (!text) return text === undefined ? "" : mark;
    const cleaned = publicQuery(path, text);
    return cleaned && mark + cleaned;
  };
  return scheme + host + path + part("?", query) + part("#", fragment);
}

/** Any text, with the secrets of each URL in it removed. Every other character stays. */
export const withoutSecrets = (text: string): string =>
  // A value that is one URL may have spaces in its path.
  /^\w+:\/\/[^\n?]*\?\S*$/.test(text) &&
  text.lastIndexOf("://", text.indexOf("?")) < text.indexOf("/")
    ? cleanUrl(text)
    : text.replace(/:\/\/[^\s"<>]+/g, cleanUrl);

/** A URL as it is requested: its password travels in a header, and its fragment not at all. */
export function requestForm(url: URL): URL {
  if (!url.username && !url.password && !url.href.includes("#")) return url;
  return Object.assign(new URL(url), { username: "", password: "", hash: "" });
}

/** A URL as it is named, stored and shown. Signing it again leaves this the same. */
export function publicForm(url: URL): URL {
  const plain = requestForm(url);
  return /[?;]/.test(plain.href) ? new URL(cleanUrl(plain.href)) : plain;
}
