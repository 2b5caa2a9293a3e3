import type { EndedBy } from '../activity-record';
import type { Cancel, Clock } from '../clock';
import type { Result, RunRecord } from '../model/run';

/** Ends a run's script from outside, as a stop or a timeout does. */
export class Interruption extends Error {
  constructor(
    message: string,
    readonly result: Result,
    readonly endedBy: EndedBy,
    readonly options: { causeClass?: string; forced?: boolean; reportAtEnd?: boolean } = {},
  ) {
    super(message);
  }

  get summary(): RunRecord['interruption'] {
    const { causeClass = 'jenkins.model.CauseOfInterruption$UserInterruption' } = this.options;
    return { causeClass, endedBy: this.endedBy, description: this.message };
  }
}

/** Something that a real Jenkins might run and the simulator can't. No script can catch it. */
export class Unsupported extends Error {
  constructor(what: string) {
    super(`The simulated Jenkins does not understand ${what}`);
  }
}

/** The outcomes of what a script has done so far, by their position in it. */
export interface Journal {
  entries: Map<string, unknown>;
  write(position: string, outcome: unknown): void;
}

export type Whom = 'scheduler' | 'person' | 'executor';

type Outcome<T> = { value: T } | { interruption: ConstructorParameters<typeof Interruption> };
type Waiter<T> = (resolve: (value: T) => void, reject: (interruption: Interruption) => void) => Cancel;

/**
 * One line of execution in a script. A Pipeline resumes by running its script again from the top: whatever goes
 * through `once` or `wait` is then answered from the journal, until the script is back where it stopped.
 */
export class RunThread {
  private position = 0;
  private readonly children = new Set<RunThread>();
  private waiting?: { cancel: Cancel; reject(interruption: Interruption): void; whom?: Whom };
  private pending?: Interruption;
  private abandoned = false;

  constructor(
    private readonly journal?: Journal,
    private readonly name = '',
  ) {}

  /** For each branch, whom it waits for. One that works or sleeps waits for nobody. */
  get awaited(): (Whom | undefined)[] {
    return this.children.size > 0 ? [...this.children].flatMap((child) => child.awaited) : [this.waiting?.whom];
  }

  /** The effect must not use this thread, and its value must survive JSON. */
  once<T>(effect: () => T): T {
    const position = this.nextPosition();
    const recorded = this.recorded<T>(position);
    if (recorded && !('interruption' in recorded)) return recorded.value;
    const value = effect();
    this.journal?.write(position, { value });
    return value;
  }

  /** `start` must not settle before it has returned its clean-up. */
  wait<T>(start: Waiter<T>, whom?: Whom): Promise<T> {
    const position = this.nextPosition();
    return new Promise((resolve, reject) => {
      const deliver = (outcome: Outcome<T>) =>
        'interruption' in outcome ? reject(new Interruption(...outcome.interruption)) : resolve(outcome.value);
      const recorded = this.recorded<T>(position);
      if (recorded) return deliver(recorded);
      if (this.abandoned) return;

      let settled = false;
      const settle = (outcome: Outcome<T>) => {
        if (settled || this.abandoned) return;
        settled = true;
        this.stopWaiting();
        this.journal?.write(position, outcome);
        deliver(outcome);
      };
      const fail = ({ message, result, endedBy, options }: Interruption) =>
        settle({ interruption: [message, result, endedBy, options] });
      const { pending } = this;
      this.pending = undefined;
      if (pending) fail(pending);
      else this.waiting = { cancel: start((value) => settle({ value }), fail), reject: fail, whom };
    });
  }

  sleep(clock: Clock, ms: number): Promise<void> {
    const end = this.once(() => clock.now() + ms);
    return this.wait<void>((resolve) => clock.after(end - clock.now(), resolve));
  }

  async fork<T>(work: (thread: RunThread) => Promise<T>): Promise<T> {
    const child = new RunThread(this.journal, this.nextPosition());
    child.abandoned = this.abandoned;
    this.children.add(child);
    try {
      return await work(child);
    } finally {
      this.children.delete(child);
    }
  }

  interrupt(interruption: Interruption): void {
    if (this.children.size > 0) for (const child of this.children) child.interrupt(interruption);
    else if (this.waiting) this.waiting.reject(interruption);
    else this.pending = interruption;
  }

  /** Leaves the script waiting for ever. */
  abandon(): void {
    this.abandoned = true;
    this.stopWaiting();
    for (const child of this.children) child.abandon();
  }

  private stopWaiting(): void {
    const { waiting } = this;
    this.waiting = undefined;
    waiting?.cancel();
  }

  private nextPosition(): string {
    return `${this.name}/${this.position++}`;
  }

  private recorded<T>(position: string): Outcome<T> | undefined {
    return this.journal?.entries.get(position) as Outcome<T> | undefined;
  }
}
