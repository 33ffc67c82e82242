/** `--dedupe` for single files. Sources are fetched and hashed at once, and judged in their order. */
import { ThumbsError } from "../basics/errors.ts";
import type { FileResult } from "../report/results.ts";
import type { Source } from "../sources/source.ts";
import { sha256OfFile } from "../store/sha256.ts";

type Acquire = Source["acquire"];

export class Dedupe {
  /** For each SHA-256, the first source that got an output from it, if any does. */
  private readonly firsts = new Map<string, Promise<string | undefined>>();
  private lastTurn: Promise<void> = Promise.resolve();

  /** Call it in list order. `work` gets an `acquire` that throws `DUPLICATE`. */
  async inTurn(
    source: Source,
    work: (acquire: Acquire) => Promise<FileResult>,
  ): Promise<FileResult> {
    const turn = this.lastTurn;
    let endTurn = (): void => {};
    this.lastTurn = new Promise<void>((resolve) => {
      endTurn = resolve;
    }).then(() => turn);

    const refuseCopy = async (sha256: string): Promise<void> => {
      await turn;
      const earlier = this.firsts.get(sha256);
      const own = async (): Promise<string | undefined> => (await result).outputs && source.id;
      this.firsts.set(
        sha256,
        Promise.resolve(earlier).then((first) => first ?? own()),
      );
      endTurn();
      const first = await earlier;
      if (first !== undefined) throw new ThumbsError("DUPLICATE", `it has the bytes of ${first}`);
    };

    const result = work(async (known, scratch) => {
      const file = await source.acquire(known?.sha256 ? known : undefined, scratch);
      if (file === "unchanged") return refuseCopy(known?.sha256 as string).then(() => file);
      // A dry run downloads nothing.
      if (file.stamp.bytes === 0) return file;
      try {
        const sha256 = await sha256OfFile(file.path, file.stamp.bytes);
        await refuseCopy(sha256);
        return { ...file, stamp: { ...file.stamp, sha256 } };
      } catch (error) {
        file.release();
        throw error;
      }
    });
    return result.finally(endTurn);
  }
}
