/** What a source says about itself, gathered from its sidecar, XMP, IPTC and EXIF. */
import { type Directory, firstDirectory } from "../containers/tiff.ts";
import type { Picture } from "../decoders/picture.ts";
import { captureTime } from "./capture-time.ts";
import { exifProperty, exifTimes, makerNoteRating } from "./exif.ts";
import { readIptc } from "./iptc.ts";
import { type Element, type Properties, readXmp, textsOf } from "./xmp.ts";

/**
 * Matches the filler texts that cameras write when nobody has given a caption. Such a caption is
 * ignored wherever it is found, because photo editors also copy it into XMP.
 */
const FILLERS = [
  /^(\w+ )?digital (still )?camera$/i,
  /^(SONY DSC|SAMSUNG( CSC| CAMERA PICTURES)?|Exif_JPEG_\w+|default|binary comment|My beautiful picture)$/,
  /^DCIM[\\/]/,
  /^<(Samsung|KENOX|Digimax|VLUU) .*>$/i,
  /^(?=.*\d)[A-Z][A-Z\d_-]{11,}$/, // a firmware's code
  /^\{\s*"\w+"\s*:.*\}$/s, // settings in JSON
  /^(oplus|oppo)_\d+$/i,
];

/**
 * Whether a caption is a camera app's dump of settings, such as `FrameCount=12; filterMask: 0; …`.
 * A real caption such as `Left: Anna; Right: Bo` does not match.
 */
function isSettings(caption: string): boolean {
  const parts = caption.split(/[\n\r;,|]/).filter((part) => part.trim());
  const keys = parts.flatMap((part) => /^\s*([\w .-]{1,40})[=:]/.exec(part)?.[0] ?? []);
  const ofPrograms = keys.filter((key) => /=$|_|\b[a-z]+[A-Z]/.test(key));
  return ofPrograms.length >= 2 && keys.length >= 3 && 2 * keys.length > parts.length;
}

/**
 * Matches the makes of phone that write their shooting mode, such as `dav` or `oznor`, as the
 * caption. Such captions are ignored.
 */
const WRITES_MODES = /^(huawei|honor)$/i;

export class Description {
  readonly sidecar: Properties;
  readonly xmp: Properties;
  readonly iptc: Properties;
  /** The first directory (IFD0) of the EXIF block. */
  readonly exif?: Directory;

  constructor(
    private readonly picture: Pick<Picture, "exif" | "xmp" | "iptc" | "details">,
    sidecar: string | undefined,
  ) {
    this.sidecar = readXmp(sidecar);
    this.xmp = readXmp(picture.xmp);
    this.iptc = readIptc(picture.iptc);
    this.exif = firstDirectory(picture.exif);
  }

  /**
   * Looks a property up in the sidecar, XMP, IPTC and EXIF, in that order. IPTC and EXIF come last
   * because they limit the length of a text or the characters that it can hold.
   */
  property(name: string): Element | undefined {
    return [this.sidecar, this.xmp, this.iptc]
      .map((block) => block.get(name))
      .concat(exifProperty(this.exif, name))
      .find((property) => {
        const [text] = textsOf(property);
        return text && !(name === "dc:description" && this.isFiller(text));
      });
  }

  text(name: string): string | undefined {
    return textsOf(this.property(name)).join("; ") || undefined;
  }

  get caption(): string | undefined {
    return this.text("dc:description") ?? this.picture.details?.caption;
  }

  /** The number of stars. XMP uses -1 for a rejected photo. */
  get rating(): number | undefined {
    const stars = Number(this.text("xmp:Rating") ?? makerNoteRating(this.exif));
    return stars >= -1 && stars <= 5 ? stars : undefined;
  }

  /**
   * The capture time, in ISO 8601. The sidecar is trusted first, since people correct a wrong clock
   * there. The camera's own EXIF comes next.
   */
  get taken(): string | undefined {
    const blocks = [this.sidecar, exifTimes(this.exif), this.xmp, this.iptc];
    return captureTime(blocks, this.picture.details?.taken);
  }

  private isFiller(caption: string): boolean {
    const [make = "", model] = [this.text("tiff:Make"), this.text("tiff:Model")];
    return (
      FILLERS.some((filler) => filler.test(caption)) ||
      isSettings(caption) ||
      [make, model, `${make} ${model}`].includes(caption) ||
      (WRITES_MODES.test(make) && /^[a-z_]+[A-Z]*$/.test(caption))
    );
  }
}
