/**
 * Removes passwords, signatures and tokens from URLs before they go into file names, records or
 * messages. A storage provider's signature is dropped, since the URL names the same picture without
 * it. Any other secret is replaced by its hash, because URLs that differ only in that secret might
 * name different pictures.
 */
import { createHash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";

const anyOf = (names: string): RegExp => new RegExp(`^(${names.replace(/\s+/g, "|")})$`, "i");

/**
 * The query parameters that make up each provider's URL signature. If a query has all the required
 * parameters of a row, they are dropped from it, together with the row's optional parameters.
 */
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
  // nginx's secure links. The pattern requires 22 base64 characters, so that it does not match an
  // `md5` parameter that holds a file's checksum of 32 hex digits.
  [String.raw`md5=[\w-]{22}(=|%3D)* expires`],
  // The content networks of TikTok, Discord and Meta
  ["x-signature x-expires"],
  ["ex is hm"],
  ["oh oe", "_nc_(ohc|oc|gid)"],
];
/** `SIGNATURES` as regular expressions, which are tested against a parameter's `name=value`. */
const PROVIDERS = SIGNATURES.map(([required, optional = ""]) => {
  const patternsOf = (names: string): RegExp[] =>
    names.split(" ").map((name) => new RegExp(`^${name}${name.includes("=") ? "$" : "="}`, "i"));
  return { required: patternsOf(required), all: patternsOf(`${required} ${optional}`.trim()) };
});

/**
 * Matches the names of secret parameters. A false match does no harm, since the value is only
 * replaced by its hash, and different URLs stay different.
 */
const SECRET_NAME =
  /secret|token|passw|passphrase|passcode|credential|signature|authoriz|authentic|jwt|hmac|sess(ion|id)|(key|auth)(id)?$/i;
const SECRET_WORD = anyOf("keys? o?auth pass pwd? sig sign sid sas otp bearer ticket");
/**
 * How many levels of URLs within URLs are cleaned. A parameter may hold another URL, and a URL that
 * is nested deeper than this is hashed as a whole.
 */
const MAX_NESTING = 4;

/**
 * Whether a parameter's name suggests a secret. One secret word within the name is enough, as in
 * `subscription-key`, `userPwd` or `auth[0]`.
 */
const isSecret = (name: string): boolean =>
  SECRET_NAME.test(name) ||
  name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/).some((word) => SECRET_WORD.test(word));

/** Hashes a secret. A value that is already such a hash stays, so cleaning a URL twice is harmless. */
const hashOf = (value: string): string =>
  /^(~[\da-f]{16})?$/.test(value)
    ? value
    : `~${createHash("sha256").update(value).digest("hex").slice(0, 16)}`;

/** Hashes the secrets among parameters that follow a semicolon, such as `;jsessionid=…`. */
const cleanSemicolons = (text: string): string =>
  text.replace(/;([^;=]+)=([^;]*)/g, (all, name, value) =>
    isSecret(name) ? `;${name}=${hashOf(value)}` : all,
  );

/** Cleans a path segment or a parameter's value. Either may hold a whole URL, as with image proxies. */
function cleanPart(part: string, depth: number): string {
  if (!/[?#]|%(25)*(3F|23)|(\/|%2F){2}/i.test(part)) return cleanSemicolons(part);
  if (depth >= MAX_NESTING) return hashOf(part);
  const inner = percentDecode(part);
  const cleaned = cleanUrl(inner, depth + 1);
  return cleaned === inner ? part : encodeURIComponent(cleaned);
}

/**
 * Drops a query's signature and hashes its other secrets. The remaining parameters keep their order
 * and spelling, since output names depend on them.
 */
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

/** Removes the secrets from each URL in a text, and leaves the rest of the text unchanged. */
export const withoutSecrets = (text: string): string =>
  // If the whole text is one URL, it is cleaned even with spaces in its path, or no scheme or host.
  /^(\w+:\/|[\w-]+(\.[\w-]+)+)?\/[^\n?]*\?\S*$/.test(text) &&
  text.lastIndexOf("://", text.indexOf("?")) < text.indexOf("/")
    ? cleanUrl(text)
    : text.replace(/:\/\/[^\s"<>]+/g, (url) => cleanUrl(url));

/** Returns the URL to request: without its fragment, and without its login, which goes in a header. */
export function requestForm(url: URL): URL {
  if (!url.username && !url.password && !url.href.includes("#")) return url;
  return Object.assign(new URL(url), { username: "", password: "", hash: "" });
}

/**
 * Returns the URL without its secrets, for use in file names and records. Two URLs that differ only
 * in a provider's signature give the same result.
 */
export function publicForm(url: URL): URL {
  const plain = requestForm(url);
  return /[?;%@]/.test(plain.href) ? new URL(cleanUrl(plain.href)) : plain;
}
