const EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGBREAK: 149 };

/**
 * Returns a signal that aborts at the first Ctrl-C, Ctrl-Break or SIGTERM, with the exit code as
 * its reason. A second Ctrl-C, Ctrl-Break or SIGTERM ends the process at once.
 */
export function stopSignal(notify: (message: string) => void): AbortSignal {
  const controller = new AbortController();
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(code);
      notify("Stopping after the images in progress. Press Ctrl-C again to stop at once.");
      controller.abort(code);
    });
  }
  return controller.signal;
}
