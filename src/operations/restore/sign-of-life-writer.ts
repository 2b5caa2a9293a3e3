import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { ControllerAdmissionCheck } from '../../health/controller-admission-check';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { CloneEvidence, TRACES_TIMEOUT_MS } from './clone-evidence';
import { SignOfLifeCodec } from './sign-of-life-codec';
import { StandbyRepository } from './standby.repository';

/**
 * Leaves signs of life on the controllers while this instance leads. It first reads the sign that is there: a higher serial
 * than the database's proves that the database is behind.
 */
@Injectable()
export class SignOfLifeWriter implements ControllerAdmissionCheck {
  private readonly warnedAbout = new Set<number>();
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly signs: SignOfLifeCodec,
    private readonly cloneEvidence: CloneEvidence,
    private readonly standby: StandbyRepository,
    private readonly log: Log,
  ) {
    const options = { name: 'leaving signs of life', item: 'controller', everyMs: signs.everyMs };
    this.loop = loops.onLeader(options, (term) => this.runOnce(term));
  }

  /** A controller that joins or returns gets no work until its sign has been read. */
  beforeAdmitting(term: Term, controller: Controller): Promise<void> {
    return this.checkAndSign(term, controller, TRACES_TIMEOUT_MS);
  }

  private async runOnce(term: Term): Promise<void> {
    await term.transaction((tx) => this.standby.nextSerial(tx));
    for (const controller of await this.fleet.all())
      if (controller.state !== 'down')
        void this.loop.start({ id: controller.name }, () => this.checkAndSign(term, controller));
  }

  private async checkAndSign(term: Term, controller: Controller, timeoutMs?: number): Promise<void> {
    if (!controller.approved) return;
    const calls = this.fleet.client(controller).controller;
    try {
      const description = await calls.ownDescription(timeoutMs);
      if (description === null) return this.warnOnce(controller, 'Jenkins has no page for our user');
      const sign = this.signs.find(description);
      const { serial } = await this.standby.read();
      if (sign && sign.serial > serial) {
        await this.cloneEvidence.declareRestoredIfProven({ controller: controller.name, sign, markers: [] });
        throw new NotLeader();
      }
      if (term.active && sign?.serial !== serial)
        await calls.setOwnDescription(this.signs.put(description, serial), timeoutMs);
    } catch (error) {
      // Only the polls decide on a controller's health.
      if (!(error instanceof JenkinsError)) throw error;
      if (error.fromJenkins && !error.starting) this.warnOnce(controller, error.message);
    }
  }

  private warnOnce({ id, name }: Controller, cause: string): void {
    if (!this.warnedAbout.has(id))
      this.log.warn('no sign of life can be left on a controller', { controller: name, cause });
    this.warnedAbout.add(id);
  }
}
