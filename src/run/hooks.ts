/** Ways to stop a run and to follow its progress. */
export interface Hooks {
  /**
   * Aborting it stops the run. Outputs that are finished stay, and the other sources are
   * `cancelled`.
   * @default undefined
   */
  signal?: AbortSignal;
  /**
   * Called when a pass over the input begins. `total` is undefined if sources are still being
   * found.
   * @default undefined
   */
  onStart?(total: number | undefined): void;
  /**
   * Called with the number of sources finished so far. With `tar`, their results come later, when
   * the shard is complete.
   * @default undefined
   */
  onProgress?(finished: number): void;
  /**
   * Called with a message that should be shown at once, such as that a queue has no worker.
   * @default undefined
   */
  onNotice?(message: string): void;
  /**
   * Called for each file that is ignored because the run does not take its kind.
   * @default undefined
   */
  onPassOver?(path: string): void;
}

export interface RunHooks extends Hooks {
  /**
   * Set this to false if the caller does not use the captions in the results. The run can then
   * avoid reading a source's header again just to get its caption.
   */
  showsDetails?: boolean;
}
