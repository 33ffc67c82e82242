import { readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { type Archive, type Member, openArchive } from "../../store/tar/archive.ts";
import type { Line, RowLabels } from "../../store/tar/table.ts";
import type { Sample } from "./sample.ts";

/** A shard's files. Each picture is taken out of the scratch folder, or copied from the earlier tar. */
export async function* membersOf(
  rows: (Sample & { labels: RowLabels; line: string })[],
  extension: string,
  scratch: string,
  earlierTar: string,
): AsyncGenerator<Member> {
  // Loaders stop at a sample that lacks a member, so one without a caption gets an empty file.
  const hasCaptions = rows.some(({ labels }) => labels.caption !== undefined);
  let earlier: Archive | undefined;
  try {
    for (const { outcome, rendered, labels, line } of rows) {
      if (outcome.status !== "done") continue;
      const { key, caption, cls } = labels;
      if (rendered) {
        const path = join(scratch, rendered.temporary);
        yield [`${key}.${extension}`, readFileSync(path)];
        unlinkSync(path);
      } else {
        earlier ??= await openArchive(earlierTar);
        yield [`${key}.${extension}`, earlier.read(`${(outcome as Line).key}.${extension}`)];
      }
      if (hasCaptions) yield [`${key}.txt`, textOf(caption ?? "")];
      if (cls !== undefined) yield [`${key}.cls`, String(cls)];
      yield [`${key}.json`, line];
    }
  } finally {
    earlier?.close();
  }
}

const textOf = (caption: unknown): string =>
  typeof caption === "string" ? caption : JSON.stringify(caption);
