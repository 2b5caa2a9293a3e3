import { Body, Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { Clock } from '../../platform/database/clock';
import { durationText, quoted } from '../../platform/text/words';
import { CloneCheck } from './clone-check';
import { MISSED_SIGNS } from './other-installation-watch';
import { RestoreRecovery } from './restore-recovery';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { STANDBY_TEXTS } from './standby-texts';
import { StandbyDto, TakeOverBody } from './standby.dto';

/** Shows the standby, and lets an operator end it. */
@ApiTags('standby')
@Controller('api/v1/standby')
export class StandbyApi {
  constructor(
    private readonly check: CloneCheck,
    private readonly restoreRecovery: RestoreRecovery,
    private readonly signs: SignOfLifeCodec,
    private readonly clock: Clock,
  ) {}

  @Get()
  @Route({
    id: 'standby.get',
    access: 'viewer',
    summary: 'Say whether the scheduler is on standby, as its database may be a copy',
    answers: StandbyDto,
  })
  async get(@CurrentCaller() { operator }: Caller): Promise<StandbyDto> {
    const { otherSeenAt, otherSeenOn } = await this.check.refresh();
    const { state } = this.check;
    const words = state ? STANDBY_TEXTS[state] : { reason: null, cure: null };
    return { state, ...words, otherSeenAt: iso(otherSeenAt), otherSeenOn: operator ? otherSeenOn : null };
  }

  @Post('take-over')
  @Route({
    id: 'standby.takeOver',
    access: 'operator',
    summary: 'End the standby, and drive the controllers from this database',
    note: 'Another installation that still drives them goes on standby in turn.',
    answers: StandbyDto,
  })
  async takeOver(@CurrentCaller() caller: Caller, @Body() { force }: TakeOverBody): Promise<StandbyDto> {
    const { otherSeenAt, otherSeenOn } = await this.check.refresh();
    const quietMs = otherSeenAt ? this.clock.msSince(otherSeenAt) : Infinity;
    const enoughMs = MISSED_SIGNS * this.signs.everyMs;
    if (quietMs < enoughMs && !force) {
      throw new Problem(
        409,
        'other_alive',
        `Another installation drove ${quoted(otherSeenOn ?? '')} ${durationText(quietMs)} ago. Stop it and wait ${durationText(enoughMs)}, or take over by force.`,
      );
    }
    if (this.check.state) await this.restoreRecovery.takeOver(this.check.state);
    return this.get(caller);
  }
}
