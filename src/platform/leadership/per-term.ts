import type { Term } from './term';

/** What a service keeps in memory for leading. Each term gets a new value, so nothing outlives the lead. */
export class PerTerm<T> {
  private readonly values = new WeakMap<Term, T>();

  constructor(private readonly make: (term: Term) => T) {}

  /** Makes the value when it is first asked for. */
  of(term: Term): T {
    if (!this.values.has(term)) this.values.set(term, this.make(term));
    return this.values.get(term) as T;
  }
}
