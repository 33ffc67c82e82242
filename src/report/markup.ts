import escapeHtml from "escape-html";

/** `true` is an attribute with no value. `false` and `undefined` leave it out. */
export type Attributes = Record<string, string | number | boolean | undefined>;

/** Each with a space before it. */
export function attributesHtml(attributes: Attributes): string {
  const pairs = Object.entries(attributes).map(([name, value]) => {
    if (!/^[\w:@.-]+$/.test(name)) throw new Error(`"${name}" cannot be an attribute's name`);
    if (value === true) return ` ${name}`;
    return (value ?? false) === false ? "" : ` ${name}="${escapeHtml(String(value))}"`;
  });
  return pairs.join("");
}
