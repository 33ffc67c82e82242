import type { Dispatcher } from "undici";

type Controller = Dispatcher.DispatchController;

export interface Head {
  status: number;
  headers: Dispatcher.ResponseData["headers"];
}

/**
 * Receives one HTTP response from undici, and passes each chunk of the body straight to a callback.
 * This is used instead of undici's `request()`, whose stream and abort signal make a small download
 * take a third more CPU time.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly head: Promise<Head>;
  private onHead = (_: Head): void => {};
  private onEnd = (): void => {};
  private onFailure = (_: unknown): void => {};
  private early: Buffer[] = [];
  private onPiece = (piece: Buffer): void => void this.early.push(piece);
  private controller?: Controller;
  private hasEnded = false;
  private failure?: Error;

  constructor() {
    this.head = new Promise((resolve, reject) => {
      this.onHead = resolve;
      this.onFailure = reject;
    });
    // The request may be aborted before anyone awaits `head`. This empty handler keeps that from
    // being an unhandled rejection.
    this.head.catch(() => {});
  }

  /** Calls `take` with each chunk of the body, and resolves at its end. It rejects if `take` throws. */
  readonly receive = (take: (piece: Buffer) => void): Promise<void> =>
    new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      for (const piece of this.early.splice(0)) take(piece);
      [this.onPiece, this.onEnd, this.onFailure] = [take, resolve, reject];
      if (this.hasEnded) resolve();
    });

  /** Closes the connection, unless the whole response has already arrived. */
  abort(reason?: Error): void {
    if (this.hasEnded || this.failure) return;
    this.onResponseError(undefined, reason ?? new Error("the rest is not wanted"));
    if (this.failure) this.controller?.abort(this.failure);
  }

  onRequestStart(controller: Controller): void {
    this.controller = controller;
    if (this.failure) controller.abort(this.failure);
  }

  onResponseStart(_: Controller, status: number, headers: Head["headers"]): void {
    if (status >= 200) this.onHead({ status, headers });
  }

  onResponseData(_: Controller, piece: Buffer): void {
    try {
      if (!this.failure) this.onPiece(piece);
    } catch (error) {
      this.abort(error as Error);
    }
  }

  onResponseEnd(): void {
    this.hasEnded = true;
    this.onEnd();
  }

  onResponseError(_: Controller | undefined, error: Error): void {
    this.failure ??= error;
    this.onFailure(this.failure);
  }
}
