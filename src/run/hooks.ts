export interface Hooks {
  signal?: AbortSignal;
  /** A pass begins. The total is unknown while sources are still being found. */
  onStart?(total: number | undefined): void;
  /** How many sources have been worked on, which in shards is ahead of their results. */
  onProgress?(finished: number): void;
  /** Something to say at once, such as that a queue has no worker. */
  onNotice?(message: string): void;
  /** A file is left out, as being of a kind that the run does not take. */
  onPassOver?(path: string): void;
}
