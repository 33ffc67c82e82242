/** Reads what a page's Content Security Policy allows. Each policy is the content of a `<meta>`. */

/**
 * Finds the first directive in `names` that the policy has, and returns its words: its name, and
 * then the sources that it allows. Returns undefined if the policy has none of these directives.
 */
function sourcesOf(policy: string, names: string[]): string[] | undefined {
  const directives = policy.split(";").map((one) => one.trim().toLowerCase().split(/\s+/));
  return names.map((name) => directives.find(([first]) => first === name)).find(Boolean);
}

const allowsOwnFiles = (sources: string[]): boolean =>
  sources.includes("'self'") || sources.includes("*");

/** Whether the page may load a script from its own site. `'strict-dynamic'` overrides `'self'`. */
export function allowsNewScript(policy: string): boolean {
  const sources = sourcesOf(policy, ["script-src-elem", "script-src", "default-src"]);
  return !sources || (allowsOwnFiles(sources) && !sources.includes("'strict-dynamic'"));
}

/**
 * Whether the policy lets a browser apply CSS that thumbs has changed. It must allow the site's own
 * files, and must not list hashes, since those would match only the old CSS.
 */
export function allowsNewCss(policy: string): boolean {
  return ["style-src-elem", "style-src-attr"].every((name) => {
    const sources = sourcesOf(policy, [name, "style-src", "default-src"]);
    return !sources || (allowsOwnFiles(sources) && !sources.some((one) => one.startsWith("'sha")));
  });
}
