const WINDOW_MS = 60_000;

/** Turns any number of events into at most one record a minute, so that strangers cannot flood the trail. */
export class Tally implements AsyncDisposable {
  #count = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly record: (count: number) => Promise<void>) {}

  /** The first event after a quiet minute is recorded at once. */
  async add(): Promise<void> {
    this.#count++;
    if (this.#timer === undefined) await this.#flush();
  }

  async #flush(): Promise<void> {
    const count = this.#count;
    this.#count = 0;
    this.#timer = count > 0 ? setTimeout(() => this.#flush(), WINDOW_MS) : undefined;
    if (count > 0) await this.record(count);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.#timer);
    if (this.#count > 0) await this.record(this.#count);
  }
}
