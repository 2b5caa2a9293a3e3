import { Injectable } from '@nestjs/common';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import { BuildsRepository } from '../../lifecycle/builds.repository';
import { KeepChecksRepository } from '../records/keep-checks.repository';

/** Keeps a build for ever, or ends that. `KeepLogSetter` then tells the build's controller. */
@Injectable()
export class KeptBuildsService {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly checks: KeepChecksRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async setKeepForever(buildId: number, keepForever: boolean): Promise<void> {
    await this.database.transaction(async (tx) => {
      await this.builds.setKeepForever(tx, buildId, keepForever);
      await this.checks.startRound(tx, buildId, this.clock.now());
    });
  }
}
