/**
 * Reads an XMP packet (ISO 16684-1) into a map of its top-level properties, and writes such
 * properties as a packet.
 */
import { createRequire } from "node:module";
import { decodeText } from "./text.ts";

export interface Element {
  name: string;
  attributes: Record<string, string>;
  children: Element[];
  text: string;
  /** The namespace prefixes that the element's packet declared, with their URIs. */
  namespaces?: Map<string, string>;
}

/**
 * XMP properties by name, such as `dc:rights`. A well-known namespace has its usual prefix here,
 * whichever prefix the file used.
 */
export type Properties = Map<string, Element>;

const NAMESPACES = new Map(
  Object.entries({
    rdf: "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    dc: "http://purl.org/dc/elements/1.1/",
    xmp: "http://ns.adobe.com/xap/1.0/",
    xmpRights: "http://ns.adobe.com/xap/1.0/rights/",
    photoshop: "http://ns.adobe.com/photoshop/1.0/",
    crs: "http://ns.adobe.com/camera-raw-settings/1.0/",
    tiff: "http://ns.adobe.com/tiff/1.0/",
    exif: "http://ns.adobe.com/exif/1.0/",
    aux: "http://ns.adobe.com/exif/1.0/aux/",
    exifEX: "http://cipa.jp/exif/1.0/",
    Iptc4xmpCore: "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
  }),
);
const PREFIXES = new Map([...NAMESPACES].map(([prefix, uri]) => [uri, prefix]));

/**
 * The kind of list that the standard prescribes for each property. `rdf:Alt` holds one text in
 * several languages.
 */
const LISTS: Partial<Record<string, string>> = {
  "dc:creator": "rdf:Seq",
  "dc:subject": "rdf:Bag",
  "dc:rights": "rdf:Alt",
  "dc:title": "rdf:Alt",
  "dc:description": "rdf:Alt",
};
const [LANGUAGE, DEFAULT_LANGUAGE] = ["xml:lang", "x-default"];
/** Elements that are nested deeper than this are dropped. Real packets nest about ten deep. */
const MAX_DEPTH = 64;

let sax: typeof import("sax") | undefined;

const element = (name: string, parts?: Partial<Element>): Element => ({
  name,
  attributes: {},
  children: [],
  text: "",
  ...parts,
});

/**
 * Parses an XMP packet. If the packet is damaged, only the properties that are intact are returned.
 */
export function readXmp(packet: Buffer | string | undefined): Properties {
  const properties: Properties = new Map();
  if (!packet) return properties;
  const namespaces = new Map<string, string>();
  const usualName = (name: string): string =>
    name.replace(/^[^:]+(?=:)/, (prefix) => PREFIXES.get(namespaces.get(prefix) ?? "") ?? prefix);
  const add = (property: Element): void => {
    if (!/^(rdf|xml|x):/.test(property.name))
      properties.set(property.name, { ...property, namespaces });
  };

  sax ??= createRequire(import.meta.url)("sax") as typeof import("sax");
  const parser = sax.parser(true, { position: false });
  const open: Element[] = [];
  const holdsProperties = (): boolean =>
    open.length === 1 ? open[0].name === "x:xmpmeta" : open.at(-2)?.name === "rdf:RDF";
  const close = (): void => {
    const closed = open.pop();
    if (closed && holdsProperties()) add(closed);
  };
  let isDamaged = false;
  parser.onerror = ({ message }) => {
    isDamaged = true;
    // On a mismatched closing tag, close the current element. The parser would otherwise leave it
    // open, and put all that follows inside it.
    if (message.startsWith("Unmatched closing tag")) close();
    parser.resume();
  };
  parser.onopentag = (tag) => {
    const attributes = Object.entries(tag.attributes as Record<string, string>);
    for (const [name, uri] of attributes)
      if (name.startsWith("xmlns:")) namespaces.set(name.slice("xmlns:".length), uri);
    const opened = element(usualName(tag.name));
    for (const [name, value] of attributes)
      if (name.includes(":") && !name.startsWith("xmlns:"))
        opened.attributes[usualName(name)] = value;
    if (open.length < MAX_DEPTH) open.at(-1)?.children.push(opened);
    open.push(opened);
    if (holdsProperties())
      for (const [name, text] of Object.entries(opened.attributes)) add(element(name, { text }));
  };
  parser.ontext = parser.oncdata = (text) => {
    if (open.length > 0) open[open.length - 1].text += text;
  };
  parser.onclosetag = (name) => {
    if (usualName(name) === open.at(-1)?.name) close();
  };
  parser.write(typeof packet === "string" ? packet : decodeText(packet));
  return isDamaged ? new Map([...properties].filter(([, one]) => !holdsMarkup(one))) : properties;
}

/**
 * Whether a property's text contains XML markup. In a damaged packet, a missing quote or bracket
 * can make one property's text swallow the properties after it, which may include a location. So
 * `readXmp` drops properties with markup from a damaged packet.
 */
const holdsMarkup = (property: Element): boolean =>
  itemsOf(property).some(({ text, attributes }) =>
    /[<>]|=["']/.test([text, ...Object.values(attributes)].join()),
  );

const listOf = ({ children: [first] }: Element): Element | undefined =>
  /^rdf:(Alt|Bag|Seq)$/.test(first?.name) ? first : undefined;

/** The elements that hold a property's texts. Blank ones are left out. */
const itemsOf = (property: Element): Element[] =>
  (listOf(property)?.children.filter(({ name }) => name === "rdf:li") ?? [property]).filter(
    ({ text }) => text.trim(),
  );

/**
 * Returns a property's texts, one for each item if it is a list. For a text in several languages,
 * returns only the version in the default language.
 */
export function textsOf(property: Element | undefined): string[] {
  if (!property) return [];
  const items = itemsOf(property).map(({ text, attributes }) => [
    text.trim(),
    attributes[LANGUAGE],
  ]);
  if (listOf(property)?.name !== "rdf:Alt") return items.map(([text]) => text);
  return (items.find(([, language]) => language === DEFAULT_LANGUAGE) ?? items[0] ?? []).slice(
    0,
    1,
  );
}

/**
 * Copies only a property's texts and their languages, so that nothing else nested in it is carried
 * along.
 */
export function fromTexts(property: Element): Element {
  const { name } = property;
  const items = itemsOf(property);
  const list = LISTS[name] ?? listOf(property)?.name;
  if (!list) return element(name, { text: items[0]?.text.trim() ?? "" });
  const children = items.map(({ text, attributes }) =>
    element("rdf:li", {
      text: text.trim(),
      attributes:
        list === "rdf:Alt" ? { [LANGUAGE]: attributes[LANGUAGE] ?? DEFAULT_LANGUAGE } : {},
    }),
  );
  return element(name, { children: [element(list, { children })] });
}

/** Builds properties from names and texts. A name with no text is left out. */
export function propertiesOf(textsByName: Iterable<[string, (string | undefined)[]]>): Properties {
  const properties: Properties = new Map();
  for (const [name, given] of textsByName) {
    const texts = given.flatMap((text) => text?.trim() || []);
    if (texts.length === 0) continue;
    const kept = LISTS[name] === "rdf:Alt" ? texts.slice(0, 1) : texts;
    const children = kept.map((text) => element("rdf:li", { text }));
    const listed = element(name, { children: [element("rdf:Bag", { children })] });
    properties.set(name, LISTS[name] ? fromTexts(listed) : element(name, { text: texts[0] }));
  }
  return properties;
}

export const descendantsOf = (root: Element): Element[] => [
  root,
  ...root.children.flatMap(descendantsOf),
];

/**
 * Escapes text for XML. Control characters that XML cannot hold are dropped, and line ends are
 * escaped because a parser would normalise them.
 */
const escapeXml = (text: string): string =>
  text.replace(/[^\t\n\r -\ufffd]/g, "").replace(/[&<>"\t\n\r]/g, (c) => `&#${c.charCodeAt(0)};`);

function toXml({ name, attributes, children, text }: Element): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeXml(value)}"`);
  const content = children.length > 0 ? children.map(toXml).join("") : escapeXml(text);
  return `<${name}${pairs.join("")}>${content}</${name}>`;
}

export function writeXmp(properties: Element[]): Buffer {
  const attributes: Record<string, string> = { "rdf:about": "" };
  for (const property of properties) {
    const names = descendantsOf(property).flatMap((one) => [
      one.name,
      ...Object.keys(one.attributes),
    ]);
    for (const [prefix] of names.map((name) => name.split(":"))) {
      const uri = NAMESPACES.get(prefix) ?? property.namespaces?.get(prefix);
      if (uri && prefix !== "rdf") attributes[`xmlns:${prefix}`] = uri;
    }
  }
  const description = toXml(element("rdf:Description", { attributes, children: properties }));
  return Buffer.from(
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">' +
      `<rdf:RDF xmlns:rdf="${NAMESPACES.get("rdf")}">${description}</rdf:RDF>` +
      '</x:xmpmeta><?xpacket end="w"?>',
  );
}
