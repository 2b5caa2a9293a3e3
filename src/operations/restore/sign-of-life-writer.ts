import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { PollSchedule } from '../../health/poll-schedule';
import { Leadership } from '../../platform/leadership/leadership';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { TRACES_TIMEOUT_MS, CloneEvidence } from './clone-evidence';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { StandbyRepository } from './standby.repository';

/** Leaves a new sign of life on every controller while this instance leads, and reads the one that is there first. */
@Injectable()
export class SignOfLifeWriter {
  private readonly refusing = new Set<number>();
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    pollSchedule: PollSchedule,
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly signs: SignOfLifeCodec,
    private readonly cloneEvidence: CloneEvidence,
    private readonly record: StandbyRepository,
    private readonly log: Log,
  ) {
    const currentTerm = leadership.perTerm((term) => term);
    const options = { name: 'leaving signs of life', item: 'controller', everyMs: signs.everyMs };
    this.loop = loops.onLeader(options, (term) => this.runOnce(term));
    pollSchedule.beforeAdmitting((controller) => this.checkAndSign(currentTerm(), controller, TRACES_TIMEOUT_MS));
  }

  private async runOnce(term: Term): Promise<void> {
    await term.transaction((tx) => this.record.nextSerial(tx));
    for (const controller of await this.fleet.all())
      if (controller.state !== 'down')
        void this.loop.start({ id: controller.name }, () => this.checkAndSign(term, controller));
  }

  private async checkAndSign(term: Term | undefined, controller: Controller, timeoutMs?: number): Promise<void> {
    if (!controller.approved) return;
    const calls = this.fleet.client(controller).controller;
    try {
      const description = await calls.ownDescription(timeoutMs);
      if (description === null) return this.warnOnce(controller, 'Jenkins has no page for our user');
      const sign = this.signs.find(description);
      const { serial } = await this.record.read();
      if (sign && sign.serial > serial) {
        await this.cloneEvidence.declareRestoredIfProven({ controller: controller.name, sign, markers: [] });
        throw new NotLeader();
      }
      if (term?.active && sign?.serial !== serial)
        await calls.setOwnDescription(this.signs.put(description, serial), timeoutMs);
    } catch (error) {
      // Only the polls decide on a controller's health.
      if (!(error instanceof JenkinsError)) throw error;
      if (error.fromJenkins && !error.starting) this.warnOnce(controller, error.message);
    }
  }

  private warnOnce({ id, name }: Controller, cause: string): void {
    if (!this.refusing.has(id))
      this.log.warn('no sign of life can be left on a controller', { controller: name, cause });
    this.refusing.add(id);
  }
}
