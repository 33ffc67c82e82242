/** A URL runs to the next space. Unless it ends in a comma, descriptors follow up to one. */
const CANDIDATE = /([^\t\n\f\r ,][^\t\n\f\r ]*)(?:(?<=,)|([^,]*))/g;

/** Splits a `srcset` as HTML says. */
export const candidatesOf = (srcset: string): { url: string; descriptors: string }[] =>
  [...srcset.matchAll(CANDIDATE)].map(([, url, descriptors = ""]) => ({
    url: url.replace(/(?<!,),+$/, ""),
    descriptors,
  }));
