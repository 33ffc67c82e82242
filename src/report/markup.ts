import escapeHtml from "escape-html";

/** HTML attributes by name. `true` writes the name alone, and `false` or `undefined` writes nothing. */
export type Attributes = Record<string, string | number | boolean | undefined>;

/** Returns the attributes as escaped HTML, with a space before each one. */
export function attributesHtml(attributes: Attributes): string {
  const pairs = Object.entries(attributes).map(([name, value]) => {
    if (!/^[\w:@.-]+$/.test(name)) throw new Error(`"${name}" cannot be an attribute's name`);
    if (value === true) return ` ${name}`;
    return (value ?? false) === false ? "" : ` ${name}="${escapeHtml(String(value))}"`;
  });
  return pairs.join("");
}
