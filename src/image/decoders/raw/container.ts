import { parseInParts } from "../../containers/parts.ts";
import type { SourceFile } from "../../source-file.ts";
import type { Contents } from "./contents.ts";
import { readCr3 } from "./cr3.ts";
import { readCrw } from "./crw.ts";
import { readMrw, readRaf, readX3f } from "./headers.ts";
import { isCr3, isCrw, isMrw, isRaf, isRw2, isX3f } from "./sniff.ts";
import { readRw2, readTiff } from "./tiff.ts";

const READERS = [
  [isCrw, readCrw],
  [isRaf, readRaf],
  [isRw2, readRw2],
  [isMrw, readMrw],
  [isX3f, readX3f],
] as const;

export function readContainer(file: SourceFile): Promise<Contents> {
  if (isCr3(file.bytes)) return readCr3(file);
  const reader = READERS.find(([matches]) => matches(file.bytes))?.[1] ?? readTiff;
  return parseInParts(file, (read) => reader(read, file.size));
}
