import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Log } from '../../platform/logging/log';
import { Loops } from '../../platform/loops/loops';
import { restoreMarkerState } from '../../platform/database/restore-marker';
import { Standby } from '../../platform/leadership/standby';
import { CloneEvidence } from './clone-evidence';
import { RestoreRecovery } from './restore-recovery';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { MISSED_SIGNS, OtherInstallationWatch } from './other-installation-watch';
import { StandbyAlert } from './standby.alerts';
import { StandbyRepository, type StandbyStatus, type StandbyState } from './standby.repository';
import { STANDBY_TEXTS } from './standby-texts';

const STEP_MS = 250;
const CHECKS_PER_SIGN = 5;

/** Keeps this instance on standby until it is known that no other installation with the same data drives the controllers. */
@Injectable()
export class CloneCheck implements OnModuleDestroy {
  /** Null once the standby has ended. */
  state: StandbyState | null = null;

  private stopping = false;
  private lookedAt = -Infinity;
  private watch?: { silence: OtherInstallationWatch; since: number };

  constructor(
    private readonly standby: Standby,
    private readonly record: StandbyRepository,
    private readonly cloneEvidence: CloneEvidence,
    private readonly restoreRecovery: RestoreRecovery,
    private readonly signs: SignOfLifeCodec,
    private readonly alert: StandbyAlert,
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Before the instance listens. It recovers from a restore, whether the seal shows that or the controllers do. */
  async start(): Promise<void> {
    const row = await this.record.read();
    const isOriginal = restoreMarkerState(row) === 'intact' && !row.state && (await this.isOriginal(row));
    await this.restoreRecovery.run();
    const { state } = await this.record.read();
    await this.enter(state ?? (isOriginal ? null : 'moved'));
    if (this.state)
      this.loops.onEveryInstance({ name: 'standing by', everyMs: STEP_MS }, () =>
        this.state ? this.step() : undefined,
      );
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  /** Takes up what is stored, which another instance or an operator may have changed. */
  async refresh(): Promise<StandbyStatus> {
    const row = await this.record.read();
    // Otherwise this instance is about to start again.
    const isCurrent = restoreMarkerState(row) === 'intact' && row.era === this.database.identity.era;
    if (this.state && isCurrent) await this.enter(row.state ?? (row.moved && this.state === 'moved' ? 'moved' : null));
    return row;
  }

  private async step(): Promise<void> {
    const row = await this.refresh();
    if (!this.state || performance.now() - this.lookedAt < this.signs.everyMs / CHECKS_PER_SIGN) return;
    this.lookedAt = performance.now();
    if (row.state) await this.watchForOther(row);
    else if (await this.isOriginal(row)) await this.enter(null);
  }

  /** A snapshot has its seal. It shows by what the original has done on the controllers since it was taken. */
  private async isOriginal({ moved, resigned, signedAt }: StandbyStatus): Promise<boolean> {
    const sinceSignMs = signedAt ? this.clock.msSince(signedAt) : Infinity;
    const look = await this.cloneEvidence.gather();
    for (const traces of look) if (await this.cloneEvidence.declareRestoredIfProven(traces)) return false;
    if (!moved || (await this.sharesNothing())) return true;
    // If it was copied under a running leader, that one's next sign may have yet to come.
    return look.length > 0 && (resigned || sinceSignMs > 1.5 * this.signs.everyMs);
  }

  private async watchForOther({ state, serial }: StandbyStatus): Promise<void> {
    const askedAt = performance.now();
    const { silence, since } = (this.watch ??= { silence: new OtherInstallationWatch(serial), since: askedAt });
    const { activeOn, gone } = silence.judge(await this.cloneEvidence.gather(), askedAt);
    if (activeOn) await this.record.recordOtherActivity(activeOn);
    else if (state === 'copy') return;
    else if (gone) await this.restoreRecovery.resume();
    else if (await this.sharesNothing()) await this.record.endWithoutControllers();
    else if (askedAt - since > (MISSED_SIGNS + 1) * this.signs.everyMs) await this.record.becomeUnsure();
  }

  private async sharesNothing(): Promise<boolean> {
    const found = await this.database.rows(
      'SELECT 1 FROM controllers WHERE approved UNION ALL SELECT 1 FROM pools LIMIT 1',
    );
    return found.length === 0;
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
