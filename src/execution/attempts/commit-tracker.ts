import type { ExecutionUpdate } from '../../builds/lifecycle/build-lifecycle';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { type Checkouts, ownCheckout } from '../../jenkins/client/checkouts';
import type { Duty } from './duty';

/** An attempt that is known to have checked out a branch's head. */
export type BranchAttempt = Attempt & { commitId: string; branch: string };

/** The earlier attempt whose commit a rerun must build, if any got that far. */
export async function firstCheckoutBefore({ builds }: Duty, attempt: Attempt): Promise<BranchAttempt | undefined> {
  if (attempt.number === 1) return undefined;
  const earlier = (await builds.attemptsOf(attempt.buildId)).filter(({ number }) => number < attempt.number);
  return earlier.find((it): it is BranchAttempt => Boolean(it.commitId && it.branch));
}

/** Keeps track of the commit that one attempt builds. */
export class CommitTracker {
  private earlier?: { first: BranchAttempt | undefined };

  constructor(private readonly duty: Duty) {}

  /**
   * Gives the columns to store. `mismatch` is set if the attempt is a rerun that has checked out another commit than
   * its first attempt, which happens where a step of the script fetches the branch, and no parameter can pin it.
   */
  async read(attempt: Attempt, checkouts: Checkouts): Promise<{ columns: ExecutionUpdate; mismatch?: string }> {
    const own = ownCheckout(checkouts, (await this.duty.versions.get(attempt.versionId)).facts.sources);
    if (!own) return { columns: {} };
    const columns = { commitId: own.commit, repository: own.repository, branch: own.branch };
    const { first } = (this.earlier ??= { first: await firstCheckoutBefore(this.duty, attempt) });
    if (!first || first.commitId === own.commit || first.repository !== own.repository) return { columns };
    const [was, is] = [first.commitId.slice(0, 8), own.commit.slice(0, 8)];
    const mismatch = `its rerun checked out ${is}, and attempt ${first.number} had built ${was} of ${first.branch}. Submit a new build`;
    return { columns, mismatch };
  }
}
