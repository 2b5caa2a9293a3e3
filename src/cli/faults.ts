import { EXIT, Failure } from '../platform/commands/failure';

/** Collects failures, so that one run of a command reports them all. */
export class Faults {
  private readonly found: Failure[] = [];

  get count(): number {
    return this.found.length;
  }

  /** `place` is `file:line`. */
  add(place: string, sentence: string, exitCode?: number): void {
    this.found.push(new Failure(`${place}: ${sentence}`, exitCode));
  }

  /** Notes a `Failure`, and throws anything else. */
  note(error: unknown, place?: string): void {
    if (!(error instanceof Failure)) throw error;
    if (place) this.add(place, error.message, error.exitCode);
    else this.found.push(error);
  }

  /** Ends the command if there are faults. With several different exit codes, it exits as for invalid input. */
  throwIfAny(outcome: string): void {
    if (this.found.length === 0) return;
    const [code, ...otherCodes] = new Set(this.found.map(({ exitCode }) => exitCode));
    const lines = new Set(this.found.map(({ message }) => message));
    throw new Failure([...lines, outcome].join('\n').trimEnd(), otherCodes.length > 0 ? EXIT.invalid : code);
  }
}
