/** The error for an option that does not exist, with the option that the user probably meant. */
import { createRequire } from "node:module";
import { ThumbsError } from "../basics/errors.ts";

/** Gives an option's name as the user writes it: `--max-output` in a shell, `maxOutput` in code. */
export type Spelling = (key: string) => string;

/**
 * Maps option names that other tools use to advice on what to write in thumbs. A key can hold
 * several names, separated by spaces.
 */
const GUESSES: Record<string, (spell: Spelling) => string> = {
  "width w": (spell) => `for a width, use ${spell("size")} with an x after the number, as in 800x`,
  height: (spell) => `for a height, use ${spell("size")} with an x before the number, as in x600`,
  "resize scale": (spell) => `use ${spell("size")} 800x600, or ${spell("size")} 50%`,
  crop: (spell) => `to crop, use ${spell("fit")} cover, or ${spell("aspect")} 16:9`,
  overwrite: (spell) => `use ${spell("force")}`,
  "o out output i input": () => "name the input and then the output, as in thumbs photos previews",
  "r recursive": () => "thumbs always reads the folders inside a folder",
};

/**
 * Returns the error for the unknown option `shown`, with a suggestion if there is one. `shown` and
 * the `known` options are spelled as the user writes them.
 */
export function unknownOption(
  shown: string,
  known: string[],
  spell: Spelling = (key) => key,
): ThumbsError {
  const name = shown.replace(/^-+/, "");
  const guess = Object.keys(GUESSES).find((names) => names.split(" ").includes(name));
  const advice = guess ? GUESSES[guess](spell) : typoAdvice(shown, known);
  return new ThumbsError("BAD_OPTION", `unknown option ${shown}${advice ? `; ${advice}` : ""}`);
}

function typoAdvice(shown: string, known: string[]): string | undefined {
  const levenshtein: typeof import("fastest-levenshtein") = createRequire(import.meta.url)(
    "fastest-levenshtein",
  );
  const nearest =
    known.find((one) => shown.length > 4 && one.startsWith(shown)) ??
    levenshtein.closest(shown, known);
  // Allow an edit distance of two only for a long name, or if both names have the same length, as
  // when letters are swapped. Otherwise --rotate would be taken for a typo of --rate.
  const maxEdits = shown.length === nearest.length || shown.length > 8 ? 2 : 1;
  const isClose = nearest.startsWith(shown) || levenshtein.distance(shown, nearest) <= maxEdits;
  return isClose ? `did you mean ${nearest}?` : undefined;
}
