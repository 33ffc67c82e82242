import { ThumbsError } from "../../basics/errors.ts";
import type { SourceFile } from "../source-file.ts";
import { endsEarly, truncated, unsupported } from "./damage.ts";
import type { Picture } from "./picture.ts";

/**
 * Opens a file with ImageMagick, for a valid file that uses a `feature` that sharp lacks.
 * ImageMagick is used only in a child process (`isolated`). Anywhere else this returns undefined,
 * which makes the job run again in a child process.
 */
export async function fallBack(
  file: SourceFile,
  { format, isolated, page }: { format: string; isolated: boolean; page?: number },
  feature: string,
): Promise<Picture | undefined> {
  if (!isolated) return undefined;
  const refuse = (error: unknown): never => {
    if (error instanceof ThumbsError) throw error;
    throw endsEarly(error) ? truncated() : unsupported(feature);
  };
  const { openWithMagick } = await import("./magick.ts");
  const picture = await openWithMagick(await file.whole(), format, page).catch(refuse);
  return { ...picture, decode: (requests) => picture.decode(requests).catch(refuse) };
}
