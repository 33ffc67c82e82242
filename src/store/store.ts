import { join, sep } from "node:path";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import { STATE_FOLDER, toPosix } from "../basics/paths.ts";
import { Claims } from "../plan/naming.ts";
import type { Source } from "../sources/source.ts";
import { hashOfOutput, look, type OutputFolder } from "./folder.ts";
import { isOwnWork, type Journal } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { Owners } from "./owners.ts";
import { EarlierWork } from "./reuse.ts";
import { beginRun, isRunning, newRunId, scratchName } from "./runs.ts";
import { openState, type State } from "./state-folder.ts";
import { Suspects } from "./suspects.ts";

/** One pass's view of the output folder. It writes nothing until `begin`. */
export class Store {
  readonly journal: Journal;
  readonly owners: Owners;
  readonly suspects: Suspects;
  /** The output names in use in this pass. */
  readonly claims: Claims;
  readonly scratchPath: string;
  readonly force: boolean;
  readonly dryRun: boolean;
  /** Real paths of sources that lie in the output folder. */
  private readonly originals = new Set<string>();
  private readonly runId = newRunId();
  private readonly state: State;
  private readonly stateDir?: string;
  private earlier?: EarlierWork;
  private endRun?: () => void;

  constructor(
    readonly folder: OutputFolder,
    private readonly inputRoot: string,
    options: { force: boolean; dryRun: boolean; stateDir?: string },
  ) {
    this.force = options.force;
    this.dryRun = options.dryRun;
    this.stateDir = options.stateDir;
    this.claims = new Claims(folder.fold);
    this.scratchPath = join(folder.root, STATE_FOLDER, scratchName(this.runId));
    this.state = this.starting(() => openState(folder, this.runId, options.stateDir));
    this.journal = this.state.journal;
    this.owners = new Owners(this.journal);
    this.suspects = new Suspects(this.journal, this.scratchPath);
  }

  /** Outputs are written beside their sources. */
  get isInPlace(): boolean {
    return this.inputRoot === this.folder.root || this.owners.has(this.folder.root);
  }

  /** As the journal was before this pass made anything. */
  get earlierWork(): EarlierWork {
    this.earlier ??= new EarlierWork(this.journal.entries(), this.folder, this.scratchPath);
    return this.earlier;
  }

  begin(): void {
    if (this.dryRun) return;
    this.starting(() => {
      const run = beginRun(this.folder.pathOf(STATE_FOLDER), this.runId);
      this.endRun = run.end;
      this.state.prepare();
      run.clearDead((scratch) => this.suspects.takeFrom(scratch));
      this.owners.remember();
    });
  }

  /** A source's path from the output folder, if it lies in there. */
  pathInOutput({ id, root, realPath }: Source): string | undefined {
    if (root === this.folder.root) return id;
    const prefix = this.folder.root + sep;
    return realPath?.startsWith(prefix) ? toPosix(realPath.slice(prefix.length)) : undefined;
  }

  /** Whether a listed file is really an output of ours. Any other in the folder is protected. */
  isOutput(source: Source): boolean {
    const path = this.pathInOutput(source);
    if (path === undefined) return false;
    const [entry, file] = [this.journal.at(path), this.folder.pathOf(path)];
    const stats = entry && look(file);
    if (stats && stats.size === entry.output.bytes && stats.mtimeMs === entry.output.mtime)
      return true;
    if (stats && isOwnWork(entry, hashOfOutput(file, stats))) return true;
    if (source.realPath) this.originals.add(source.realPath);
    return false;
  }

  isAmongOriginals(realPath: string): boolean {
    return this.isInPlace || this.originals.has(realPath);
  }

  /** Records what has been learnt about an output that stays as it is. */
  amend(entry: Entry, changes: Partial<Entry>): Entry {
    return this.dryRun ? entry : this.journal.record({ ...entry, ...changes });
  }

  close(): void {
    if (!this.endRun) return;
    try {
      try {
        this.suspects.close();
        this.journal.close(
          this.scratchPath,
          (runId) => isRunning(this.folder.pathOf(STATE_FOLDER), runId),
          ({ path }) => look(this.folder.pathOf(path)) !== undefined,
        );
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
      this.close();
      if (error instanceof ThumbsError) throw error;
      const what = this.stateDir ? ` with the state folder ${this.stateDir}` : "";
      const message = `cannot use the output folder ${this.folder.root}${what}: ${reasonOf(error)}`;
      throw new ThumbsError("BAD_OUTPUT", message);
    }
  }
}
