/** Counts the builds that each controller has. `OpenAttemptsQueries` in execution/attempts implements it. */
export abstract class OpenAttemptCounter {
  /** By controller id. A controller without open attempts is left out. */
  abstract countByController(): Promise<Map<number, number>>;
}
