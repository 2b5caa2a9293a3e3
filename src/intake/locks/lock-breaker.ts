import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { Database } from '../../platform/database/database';
import { quoted } from '../../platform/text/words';
import { isAttemptOpen, isFateUnknown } from '../../scheduler/locks/claim';
import { LocksRepository } from '../../scheduler/locks/locks.repository';
import { LocksService } from '../../scheduler/locks/locks.service';
import type { FreedLockDto, FreeLockBody } from './locks.dto';

/**
 * Frees a lock by hand. Its holder may not go on beside the next: a `lock` step fails as soon as it can be told, and a
 * build that was placed with the lock is stopped. An execution of a closed attempt is stopped anyway, as a stale one.
 */
@Injectable()
export class LockBreaker {
  constructor(
    private readonly database: Database,
    private readonly locks: LocksService,
    private readonly repository: LocksRepository,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly lifecycle: BuildLifecycle,
  ) {}

  async free({ tenant, name: who }: Caller, name: string, expected: FreeLockBody): Promise<FreedLockDto> {
    const notHeld = () => new Problem(409, 'not_held', `No build holds the lock "${name}".`);
    const claim = (await this.locks.readClaims({ tenants: [tenant] })).find(({ names }) => names.includes(name));
    if (!claim) throw notHeld();
    const { id, buildId, job, controller, attemptId, questionId } = claim;
    if (buildId !== (expected.buildId ?? buildId))
      throw new Problem(409, 'other_holder', `The lock "${name}" is now held by build ${buildId}. Nothing was freed.`);
    if (!expected.force && isAttemptOpen(claim) && !isFateUnknown(claim))
      throw new Problem(
        409,
        'holder_runs',
        `Build ${buildId} still runs on "${controller}". Cancel it, and the lock is freed once it has ended. ` +
          'With force the next build gets the lock at once, and both may use the resource until this one has stopped.',
      );
    const reason = `its lock ${quoted(name)} was freed by hand, by ${who}`;
    await this.database.transaction(async (tx) => {
      // The build is locked first, as in every step. That keeps its rerun from being taken for this attempt.
      await this.builds.lock(tx, buildId);
      if (questionId === null && (await this.attempts.lockIfOpen(tx, attemptId)))
        await this.lifecycle.stop(tx, buildId, reason);
      if (!(await this.repository.revoke(tx, id, name, `Jenkins Scheduler: this step ends, as ${reason}.`)))
        throw notHeld();
      this.locks.announce(tx);
    });
    return { name, buildId, job, controller };
  }
}
