/** Looks at the picture files that a site's pages name, and lists those that are to be converted. */
import { addTo, remembered } from "../basics/collections.ts";
import { type Failure, systemCode, unreadable } from "../basics/errors.ts";
import { inspectOriginal, type OriginalFacts } from "../image/original.ts";
import type { Settings } from "../options/settings.ts";
import { pathFilter } from "../plan/filter.ts";
import { BROWSER_FORMATS } from "./candidates.ts";
import { backgroundFormatOf, type PictureUse } from "./presets.ts";
import type { PageTag } from "./scan.ts";
import type { BuiltSite } from "./site.ts";
import type { FileReference } from "./span.ts";

const MISSING = "the site has no such file";

type Inspected = Partial<OriginalFacts> & { error?: Failure };

function inspect(site: BuiltSite, source: string): Inspected {
  try {
    return inspectOriginal(site.fileAt(source));
  } catch (error) {
    const message = systemCode(error) === "ENOENT" ? MISSING : unreadable(error).message;
    return { error: { code: "UNREADABLE", message } };
  }
}

export class SiteOriginals {
  /**
   * What is known about each picture that the site refers to, by its path. This includes pictures
   * that are not converted.
   */
  readonly facts = new Map<string, Inspected>();
  /**
   * The pictures to convert, by path, and how the site uses each. A picture that could not be read
   * is listed too, and has an `error` in `facts`.
   */
  readonly uses = new Map<string, PictureUse>();
  private readonly pagesOf = new Map<string, string[]>();
  private readonly isIncluded: (path: string) => boolean;
  private readonly baseUrl?: string;

  /**
   * Inspects the file of each tag and background, and fills `facts` and `uses`. If a file must not
   * be converted, this also sets `reason` on the tag or background that refers to it.
   */
  constructor(
    private readonly site: BuiltSite,
    images: PageTag[],
    backgrounds: FileReference[],
    settings: Settings,
  ) {
    this.isIncluded = pathFilter(settings);
    for (const tag of images)
      this.use(tag, { isImage: true, ...(tag.sizes && { hasSizes: true }) });
    const hasFormat = backgroundFormatOf(settings.presets[0]);
    for (const url of backgrounds) {
      // A background that cannot be read is left alone, and is not reported as a failure. Style
      // sheets often name pictures that the site neither has nor shows.
      const { error, format = "" } = this.factsOf(url.source as string);
      url.reason ??= error?.message;
      if (!BROWSER_FORMATS.includes(format)) url.reason ??= "not a picture that browsers show";
      if (!hasFormat) url.reason ??= "--format has neither webp nor avif";
      this.use(url, { isBackground: true });
    }

    // If every <img> with an absolute URL points to a missing file, --base-url is probably wrong.
    // Guess the right value, so that the error message can suggest it. Relative URLs are ignored
    // here, because only URLs that start with a slash or a host depend on --base-url.
    const rooted = images
      .filter(({ reference, reason }) => !reason && /^\s*(\/|https?:)/i.test(reference))
      .map(({ source }) => source as string);
    if (rooted.every((source) => this.factsOf(source).error?.message === MISSING))
      this.baseUrl = site.baseUrlFor(rooted);
  }

  factsOf(source: string): Inspected {
    return remembered(this.facts, source, () => inspect(this.site, source));
  }

  private use(reference: FileReference, how: Partial<PictureUse>): void {
    const { source } = reference;
    if (source === undefined) return;
    const { difference, isGraphic = false } = this.factsOf(source);
    reference.reason ??= difference;
    if (reference.reason || !this.isIncluded(source)) return;
    const unused = { isGraphic, isImage: false, hasSizes: false, isBackground: false };
    this.uses.set(source, { ...(this.uses.get(source) ?? unused), ...how });
    addTo(this.pagesOf, source, reference.page);
  }

  /**
   * Returns a picture's error with more in its message: the page that uses the picture, and a hint
   * if `--base-url` seems to be missing.
   */
  explained(source: string, error: Failure): Failure {
    const [first, ...others] = new Set(this.pagesOf.get(source));
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    const hint =
      this.baseUrl && error.message === MISSING
        ? `; if the site is served at ${this.baseUrl}, pass --base-url ${this.baseUrl}`
        : "";
    const kind = /\.html?$/i.test(first) ? "on the page" : "in the style sheet";
    return { ...error, message: `${error.message} (${kind} ${first}${more})${hint}` };
  }
}
