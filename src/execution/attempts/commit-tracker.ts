import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import type { ExecutionUpdate } from '../../builds/lifecycle/build-lifecycle';
import { type Checkouts, ownCheckout } from '../../jenkins/client/checkouts';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { TrackedAttempt } from './reconciler-state';

/** An attempt that is known to have checked out a branch's head. */
export type BranchAttempt = Attempt & { commitId: string; branch: string };

/** Keeps track of the commit that an attempt builds, so that a rerun builds the same. */
@Injectable()
export class CommitTracker {
  constructor(
    private readonly attempts: AttemptsRepository,
    private readonly versions: JobVersionsService,
  ) {}

  /** The earlier attempt whose commit a rerun must build, if any got as far as a checkout. */
  async firstCheckoutBefore(attempt: Attempt): Promise<BranchAttempt | undefined> {
    if (attempt.number === 1) return undefined;
    const earlier = (await this.attempts.ofBuild(attempt.buildId)).filter(({ number }) => number < attempt.number);
    return earlier.find((it): it is BranchAttempt => Boolean(it.commitId && it.branch));
  }

  /**
   * Gives the columns to store. `mismatch` is set if the attempt is a rerun that has checked out another commit than
   * its first attempt. That happens where a step of the script fetches the branch, so that no parameter can pin the commit.
   */
  async read(
    attempt: Attempt,
    state: TrackedAttempt,
    checkouts: Checkouts,
  ): Promise<{ columns: ExecutionUpdate; mismatch?: string }> {
    const own = ownCheckout(checkouts, (await this.versions.get(attempt.versionId)).facts.sources);
    if (!own) return { columns: {} };
    const columns = { commitId: own.commit, repository: own.repository, branch: own.branch };
    const { first } = (state.rerunOf ??= { first: await this.firstCheckoutBefore(attempt) });
    if (!first || first.commitId === own.commit || first.repository !== own.repository) return { columns };
    const [was, is] = [first.commitId.slice(0, 8), own.commit.slice(0, 8)];
    const mismatch = `its rerun checked out ${is}, and attempt ${first.number} had built ${was} of ${first.branch}. Submit a new build`;
    return { columns, mismatch };
  }
}
