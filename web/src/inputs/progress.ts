/** Long work that lets the page draw, and says how far it is. */

export type OnProgress = (fraction: number) => void;

const SLICE_MILLISECONDS = 40;

export class Progress {
  constructor(
    private readonly onProgress: OnProgress = () => {},
    private readonly clock = { paused: performance.now() },
  ) {}

  /** For the work between these two fractions of this one. */
  part(start: number, end: number): Progress {
    return new Progress((done) => this.onProgress(start + done * (end - start)), this.clock);
  }

  async reach(fraction: number): Promise<void> {
    this.onProgress(fraction);
    if (performance.now() - this.clock.paused < SLICE_MILLISECONDS) return;
    // A timer would wait a whole second in a tab that is not in front.
    const { port1, port2 } = new MessageChannel();
    await new Promise((resume) => {
      port1.onmessage = resume;
      port2.postMessage(null);
    });
    port1.close();
    this.clock.paused = performance.now();
  }
}
