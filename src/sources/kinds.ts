/**
 * Knows which kinds of file a run accepts (pictures, video clips, PDFs), and counts the files that
 * are skipped because they are of another kind.
 */
import { attempt, readHead } from "../basics/files.ts";
import { extensionOf } from "../basics/paths.ts";
import { isClip } from "../image/decoders/table.ts";
import { type Kind, kindByName, possibleFormatByName } from "../plan/input-formats.ts";
import type { Summary } from "../report/results.ts";

const CLIP_HEAD_BYTES = 1024;

export interface KindOptions {
  video: boolean;
  pdf: boolean;
}

export class Kinds {
  private readonly counts = { clips: 0, others: 0 };
  private readonly byExtension = new Map<string, number>();

  constructor(
    private readonly options: KindOptions,
    private readonly onPassOver?: (path: string) => void,
  ) {}

  takes(kind: Kind | undefined): boolean {
    return (
      kind === "picture" ||
      (kind === "video" && this.options.video) ||
      (kind === "document" && this.options.pdf)
    );
  }

  /**
   * Returns the `Kinds` to use for one input argument. If the argument is a PDF or a glob of PDFs,
   * then PDFs are accepted even without `--pdf`.
   */
  forInput(input: string): Kinds {
    const isDocument = kindByName(input) === "document";
    return isDocument ? new Kinds({ ...this.options, pdf: true }, this.onPassOver) : this;
  }

  passOver(path: string, kind: Kind | undefined): void {
    this.onPassOver?.(path);
    this.counts[kind === "video" ? "clips" : "others"]++;
    const extension = extensionOf(path);
    if (kind !== "video")
      this.byExtension.set(extension, (this.byExtension.get(extension) ?? 0) + 1);
  }

  /** Returns the counts of passed-over files, and resets them. */
  takeCounts(): Pick<Summary, "passedOver" | "otherFiles"> {
    const [passedOver, otherFiles] = [{ ...this.counts }, Object.fromEntries(this.byExtension)];
    Object.assign(this.counts, { clips: 0, others: 0 });
    this.byExtension.clear();
    return {
      ...(passedOver.clips + passedOver.others > 0 && { passedOver }),
      ...(passedOver.others > 0 && { otherFiles }),
    };
  }
}

/**
 * Returns a file's kind from its extension. Some extensions, such as `.ts`, are used for both video
 * and source code. For those, the file's first bytes decide.
 */
export function kindOfFile(name: string, path: string): Kind | undefined {
  const kind = kindByName(name);
  if (kind || !possibleFormatByName(name)) return kind;
  return attempt(() => (isClip(readHead(path, CLIP_HEAD_BYTES)) ? "video" : undefined));
}
