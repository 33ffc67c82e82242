import { join, sep } from "node:path";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import { STATE_FOLDER, toPosix } from "../basics/paths.ts";
import { Claims } from "../plan/naming.ts";
import type { Source } from "../sources/source.ts";
import { look, type OutputFolder } from "./folder.ts";
import { Journal } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { beginRun, newRunId, scratchName } from "./runs.ts";

/** One pass's view of the output folder. It writes nothing until `begin`. */
export class Store {
  readonly journal: Journal;
  /** The output names in use in this pass. */
  readonly claims: Claims;
  /** Real paths of inputs that lie among the outputs. Not even `force` replaces one. */
  readonly originals = new Set<string>();
  /** Relative to the output folder. */
  readonly scratch: string;
  readonly scratchPath: string;
  readonly isInPlace: boolean;
  readonly force: boolean;
  readonly dryRun: boolean;
  private readonly runId = newRunId();
  private endRun?: () => void;

  constructor(
    readonly folder: OutputFolder,
    inputRoot: string,
    options: { force: boolean; dryRun: boolean },
  ) {
    this.force = options.force;
    this.dryRun = options.dryRun;
    this.isInPlace = inputRoot === folder.root;
    this.claims = new Claims(folder.fold);
    this.scratch = `${STATE_FOLDER}/${scratchName(this.runId)}`;
    this.scratchPath = join(folder.root, this.scratch);
    this.journal = this.starting(() => new Journal(folder.pathOf(STATE_FOLDER), this.runId));
  }

  begin(): void {
    if (this.dryRun) return;
    this.endRun = this.starting(() => beginRun(this.folder.pathOf(STATE_FOLDER), this.runId));
  }

  /** A source's path from the output folder, if it lies in there. */
  pathInOutput({ id, realPath }: Source): string | undefined {
    if (this.isInPlace) return id;
    const prefix = this.folder.root + sep;
    return realPath?.startsWith(prefix) ? toPosix(realPath.slice(prefix.length)) : undefined;
  }

  /** Records what has been learnt about an output that stays as it is. */
  amend(entry: Entry, changes: Partial<Entry>): Entry {
    return this.dryRun ? entry : this.journal.record({ ...entry, ...changes });
  }

  close(): void {
    if (!this.endRun) return;
    try {
      const exists = ({ path }: Entry): boolean => look(this.folder.pathOf(path)) !== undefined;
      try {
        this.journal.close(exists);
      } finally {
        this.endRun();
      }
    } catch {
      // Tidying needs a disk that can be written to. All is whole without it, and a later run does it.
    }
  }

  private starting<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      if (error instanceof ThumbsError) throw error;
      throw new ThumbsError(
        "BAD_OUTPUT",
        `cannot use the output folder ${this.folder.root}: ${reasonOf(error)}`,
      );
    }
  }
}
