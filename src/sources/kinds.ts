/** Which kinds of file a run takes, and a count of those that it passes over. */
import { extensionOf } from "../basics/paths.ts";
import { type Kind, kindByName } from "../plan/input-formats.ts";
import type { Summary } from "../report/results.ts";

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

  passOver(path: string, kind: Kind | undefined): void {
    this.onPassOver?.(path);
    this.counts[kind === "video" ? "clips" : "others"]++;
    const extension = extensionOf(path);
    if (kind !== "video")
      this.byExtension.set(extension, (this.byExtension.get(extension) ?? 0) + 1);
  }

  /** The counts since the last call. */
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

export const kindOfFile = (name: string, _path: string): Kind | undefined => kindByName(name);
