/**
 * Keeps passwords, signatures and tokens out of whatever is named, stored or shown. A provider's
 * signature is dropped, since it never chooses the picture. Any other secret may, so its hash stays.
 */
import { createHash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";

const anyOf = (names: string): RegExp => new RegExp(`^(${names.replace(/\s+/g, "|")})$`, "i");

/** A query is signed if it has all the parameters on the left. Those on the right go with them. */
const SIGNATURES: [required: string, optional?: string][] = [
  // S3 version 4, and Google's, Alibaba's and Volcengine's copies of it
  [
    "x-(amz|goog|oss|tos)-signature",
    "x-(amz|goog|oss|tos)-(signature-version|credential|security-token|algorithm|date|expires|signedheaders|content-sha256)",
  ],
  // S3 version 2 and its copies, CloudFront, and Cloud CDN
  ["signature ((aws|oss)?accesskeyid|googleaccessid)", "expires (x-(amz|obs)-)?security-token"],
  ["signature key-pair-id", "expires policy hash-algorithm"],
  ["signature keyname", "expires urlprefix"],
  // Azure, Tencent, OpenStack and Akamai
  ["sig sv", "s[eiprst] spr sip srt sdd ses scid sk(oid|tid|[estv]) s[au]oid"],
  [
    "q-signature",
    String.raw`q-(sign-\w+|ak|key-time|header-list|url-param-list) x-cos-security-token`,
  ],
  ["temp_url_sig temp_url_expires"],
  ["(__token__|hdnts|hdnea|hdntl)"],
  // nginx's secure links, whose md5 is 22 letters of base64 where a file's would be 32 hex digits
  [String.raw`md5=[\w-]{22}(=|%3D)* expires`],
  // The content networks of TikTok, Discord and Meta
  ["x-signature x-expires"],
  ["ex is hm"],
  ["oh oe", "_nc_(ohc|oc|gid)"],
];
/** Each pattern is tested against `name=value`. */
const PROVIDERS = SIGNATURES.map(([required, optional = ""]) => {
  const patternsOf = (names: string): RegExp[] =>
    names.split(" ").map((name) => new RegExp(`^${name}${name.includes("=") ? "$" : "="}`, "i"));
  return { required: patternsOf(required), all: patternsOf(`${required} ${optional}`.trim()) };
});

/** Hashing never joins two URLs, so these err towards too many. */
const SECRET_NAME =
  /secret|token|passw|passphrase|passcode|credential|signature|authoriz|authentic|jwt|hmac|sess(ion|id)|(key|auth)(id)?$/i;
const SECRET_WORD = anyOf("keys? o?auth pass pwd? sig sign sid sas otp bearer ticket");
/** How deep URLs may lie within URLs. One that is deeper is hashed whole. */
const MAX_NESTING = 4;

/** In `subscription-key`, `userPwd` and `auth[0]`, one of the words is enough. */
const isSecret = (name: string): boolean =>
  SECRET_NAME.test(name) ||
  name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/).some((word) => SECRET_WORD.test(word));

/** A hash is left as it is, so that cleaning a URL twice changes nothing. */
const hashOf = (value: string): string =>
  /^(~[\da-f]{16})?$/.test(value)
    ? value
    : `~${createHash("sha256").update(value).digest("hex").slice(0, 16)}`;

/** For parameters after a semicolon, such as `;jsessionid=…`. */
const cleanSemicolons = (text: string): string =>
  text.replace(/;([^;=]+)=([^;]*)/g, (all, name, value) =>
    isSecret(name) ? `;${name}=${hashOf(value)}` : all,
  );

/** An image proxy takes another URL, or a path and query, as a parameter or a part of its path. */
function cleanPart(part: string, depth: number): string {
  if (!/[?#]|%(25)*(3F|23)|(\/|%2F){2}/i.test(part)) return cleanSemicolons(part);
  if (depth >= MAX_NESTING) return hashOf(part);
  const inner = percentDecode(part);
  const cleaned = cleanUrl(inner, depth + 1);
  return cleaned === inner ? part : encodeURIComponent(cleaned);
}

/** The parameters that stay keep their order and spelling, since names are made from them. */
function cleanQuery(query: string, depth: number): string {
  const parameters = query.split("&").map((text) => {
    const [key] = text.split("=", 1);
    const [name, value] = [percentDecode(key).replace(/^amp;/, ""), text.slice(key.length + 1)];
    return { text, key, name, value, pair: `${name}=${value}` };
  });
  const has = (pattern: RegExp): boolean => parameters.some(({ pair }) => pattern.test(pair));
  const dropped = PROVIDERS.flatMap(({ required, all }) => (required.every(has) ? all : []));
  return parameters
    .filter(({ pair }) => !dropped.some((pattern) => pattern.test(pair)))
    .map(({ text, key, name, value }) =>
      value ? `${key}=${isSecret(name) ? hashOf(value) : cleanPart(value, depth)}` : text,
    )
    .join("&");
}

function cleanUrl(url: string, depth = 0): string {
  const [, path, query, fragment] = /^([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s.exec(url) ?? [];
  const parts = path.replace(/(^|:)\/\/[^/]*@/g, "$1//").split("/");
  const cleanPath = parts.map((part) => cleanPart(part, depth));
  const suffix = (mark: string, text: string | undefined): string => {
    if (!text) return text === undefined ? "" : mark;
    const cleaned = cleanQuery(text, depth);
    return cleaned && mark + cleaned;
  };
  return cleanPath.join("/") + suffix("?", query) + suffix("#", fragment);
}

/** Any text, with the secrets of each URL in it removed. Every other character stays. */
export const withoutSecrets = (text: string): string =>
  // A value that is one URL may have spaces in its path, and may lack a scheme or a host.
  /^(\w+:\/|[\w-]+(\.[\w-]+)+)?\/[^\n?]*\?\S*$/.test(text) &&
  text.lastIndexOf("://", text.indexOf("?")) < text.indexOf("/")
    ? cleanUrl(text)
    : text.replace(/:\/\/[^\s"<>]+/g, (url) => cleanUrl(url));

/** A URL as it is requested: its password travels in a header, and its fragment not at all. */
export function requestForm(url: URL): URL {
  if (!url.username && !url.password && !url.href.includes("#")) return url;
  return Object.assign(new URL(url), { username: "", password: "", hash: "" });
}

/** A URL as it is named, stored and shown. Signing it again leaves this the same. */
export function publicForm(url: URL): URL {
  const plain = requestForm(url);
  return /[?;%@]/.test(plain.href) ? new URL(cleanUrl(plain.href)) : plain;
}
