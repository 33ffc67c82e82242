/** Matches a URL up to the next space, and then its descriptors, such as `2x`, up to the next comma. */
const CANDIDATE = /([^\t\n\f\r ,][^\t\n\f\r ]*)(?:(?<=,)|([^,]*))/g;

/** Splits a `srcset` by HTML's rules, under which a URL may itself contain commas. */
export const candidatesOf = (srcset: string): { url: string; descriptors: string }[] =>
  [...srcset.matchAll(CANDIDATE)].map(([, url, descriptors = ""]) => ({
    url: url.replace(/(?<!,),+$/, ""),
    descriptors,
  }));
