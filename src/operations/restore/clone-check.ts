import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { restoreMarkerState } from '../../platform/database/restore-marker';
import { Standby } from '../../platform/leadership/standby';
import { Log } from '../../platform/logging/log';
import { Loops } from '../../platform/loops/loops';
import { CloneEvidence } from './clone-evidence';
import { MISSED_SIGNS, OtherInstallationWatch } from './other-installation-watch';
import { RestoreRecovery } from './restore-recovery';
import { RestoreQueries } from './restore.queries';
import { SignOfLifeCodec } from './sign-of-life-codec';
import type { StandbyState } from './standby-state';
import { STANDBY_TEXTS } from './standby-texts';
import { StandbyAlert } from './standby.alerts';
import type { StandbyStatus } from './standby.queries';
import { StandbyRepository } from './standby.repository';

const STEP_MS = 250;
/** How often the controllers are read between two signs of life. */
const CHECKS_PER_SIGN = 5;

/** Keeps this instance on standby until it is known that no other installation with the same data drives the controllers. */
@Injectable()
export class CloneCheck implements OnModuleDestroy {
  /** Null once the standby has ended. */
  state: StandbyState | null = null;

  private stopping = false;
  private tracesReadAt = -Infinity;
  private watch?: { other: OtherInstallationWatch; since: number };

  constructor(
    private readonly standby: Standby,
    private readonly repository: StandbyRepository,
    private readonly queries: RestoreQueries,
    private readonly cloneEvidence: CloneEvidence,
    private readonly restoreRecovery: RestoreRecovery,
    private readonly signs: SignOfLifeCodec,
    private readonly alert: StandbyAlert,
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Called before the instance listens. Recovers from a restore, whether the restore marker shows it or the controllers do. */
  async start(): Promise<void> {
    const status = await this.repository.read();
    const isOriginal = restoreMarkerState(status) === 'intact' && !status.state && (await this.isOriginal(status));
    await this.restoreRecovery.run();
    const { state } = await this.repository.read();
    await this.enter(state ?? (isOriginal ? null : 'moved'));
    if (this.state)
      this.loops.onEveryInstance({ name: 'standing by', everyMs: STEP_MS }, () =>
        this.state ? this.step() : undefined,
      );
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  /** Adopts the stored state, which another instance or an operator may have changed. */
  async refresh(): Promise<StandbyStatus> {
    const status = await this.repository.read();
    // If the database has been restored again, this instance is about to restart, and its state no longer matters.
    const isCurrent = restoreMarkerState(status) === 'intact' && status.era === this.database.identity.era;
    if (this.state && isCurrent)
      await this.enter(status.state ?? (status.moved && this.state === 'moved' ? 'moved' : null));
    return status;
  }

  private async step(): Promise<void> {
    const status = await this.refresh();
    if (!this.state || performance.now() - this.tracesReadAt < this.signs.everyMs / CHECKS_PER_SIGN) return;
    this.tracesReadAt = performance.now();
    if (status.state) await this.watchForOther(status);
    else if (await this.isOriginal(status)) await this.enter(null);
  }

  /** A disk snapshot keeps the restore marker intact. It shows only by what the original has done on the controllers since. */
  private async isOriginal({ moved, resigned, signedAt }: StandbyStatus): Promise<boolean> {
    const sinceSignMs = signedAt ? this.clock.msSince(signedAt) : Infinity;
    const allTraces = await this.cloneEvidence.gather();
    for (const traces of allTraces) if (await this.cloneEvidence.declareRestoredIfProven(traces)) return false;
    if (!moved || !(await this.queries.hasControllersOrPools())) return true;
    // If the database was cloned under a running leader, that leader's next sign of life may have yet to come.
    return allTraces.length > 0 && (resigned || sinceSignMs > 1.5 * this.signs.everyMs);
  }

  private async watchForOther({ state, serial }: StandbyStatus): Promise<void> {
    const askedAt = performance.now();
    const { other, since } = (this.watch ??= { other: new OtherInstallationWatch(serial), since: askedAt });
    const { activeOn, gone } = other.judge(await this.cloneEvidence.gather(), askedAt);
    if (activeOn) await this.repository.recordOtherActivity(activeOn);
    else if (state === 'copy') return;
    else if (gone) await this.restoreRecovery.resume();
    else if (!(await this.queries.hasControllersOrPools())) await this.repository.endWithoutControllers();
    else if (askedAt - since > (MISSED_SIGNS + 1) * this.signs.everyMs) await this.repository.becomeUnsure();
  }

  private async enter(state: StandbyState | null): Promise<void> {
    if (this.stopping || !this.standby.active || (state && state === this.state)) return;
    await this.alert.show(state);
    if (this.stopping || !this.standby.active) return;
    if (state) this.log.warn('on standby', STANDBY_TEXTS[state]);
    else if (this.state) this.log.info('no longer on standby');
    this.state = state;
    if (state) return void (this.standby.reason = STANDBY_TEXTS[state].reason);
    this.standby.end();
  }
}
