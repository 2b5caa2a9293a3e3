import { Injectable } from '@nestjs/common';
import type { ControllerDto } from '../../../fleet/controllers/controllers.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { ApiClient, route } from '../../client/api-client';
import { type Flags, seconds } from '../../flags/flags';
import { pollingRounds, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { Output } from '../../terminal/output';
import { counted, firstFew, secondsText } from '../../terminal/text';
import { BULK_CHANGE_FLAGS, type BulkChangeOptions, ControllerSelector } from './controller-selector';
import { drainedText } from './controller-text';

export const DEADLINE_FLAGS: Flags = {
  '--deadline <duration>': {
    about: 'after this long, stop the builds that may be rerun, and run them elsewhere',
    parse: seconds,
  },
};

export interface DrainOptions extends BulkChangeOptions, WaitOptions {
  deadline?: number;
  reason?: string;
  wait?: boolean;
}
export const DRAIN_FLAGS: Flags = {
  ...BULK_CHANGE_FLAGS,
  ...DEADLINE_FLAGS,
  '--reason <text>': 'why; waiting builds show it',
  '-w, --wait': 'wait until they have no builds',
  ...waitFlags('the drain'),
};

const namesOf = (controllers: ControllerDto[]) => firstFew(controllers.map(({ name }) => name));

/** Drains controllers, and waits for their builds. */
@Injectable()
export class ControllerDrainer {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly controllerSelector: ControllerSelector,
  ) {}

  drain(names: string[], flags: DrainOptions): Promise<void> {
    const { deadline, reason, wait, timeout } = flags;
    // Draining again only to wait must not lift the deadline.
    const keeps = deadline === undefined && reason === undefined;
    return this.controllerSelector.changeSelected<ControllerDto>(names, flags, {
      done: 'drained',
      concerns: ({ approved }) => approved,
      change: async (controller) =>
        keeps && controller.drain
          ? controller
          : this.api.post(route`/controllers/${controller.name}/drain`, { body: { deadline, reason } }),
      after: wait || timeout !== undefined ? (drained) => this.untilIdle(drained, flags) : undefined,
      sentence: drainedText,
    });
  }

  /** Drains one controller, unless it is drained already, and waits for its builds. Prints no result. */
  async drainAndWait(controller: ControllerDto, reason: string, flags: WaitOptions): Promise<void> {
    if (!controller.approved) return;
    if (!controller.drain) await this.api.post(route`/controllers/${controller.name}/drain`, { body: { reason } });
    await this.untilIdle([controller], flags);
  }

  private async untilIdle(drained: ControllerDto[], flags: WaitOptions): Promise<ControllerDto[]> {
    let lastPrinted = '';
    for await (const retryFor of pollingRounds(
      this.output,
      flags,
      'The drain goes on. To end it: jsched controllers resume',
    )) {
      const fleet = await this.controllerSelector.matching(undefined, retryFor);
      const now = drained.flatMap(({ name }) => fleet.find((it) => it.name === name) ?? []);
      const resumed = now.filter(({ drain }) => !drain);
      if (resumed.length > 0) throw new Failure(`Someone has resumed ${namesOf(resumed)}.`, EXIT.conflict);
      const busy = now.filter(({ builds }) => builds > 0);
      if (busy.length === 0) return this.mentionOthers(drained, now);
      const left = `${counted(
        busy.reduce((sum, { builds }) => sum + builds, 0),
        'build',
      )} on ${namesOf(busy)}`;
      if (left !== lastPrinted) this.output.note(`Waiting for ${(lastPrinted = left)}.`);
    }
    throw new Failure(
      `After ${secondsText(flags.timeout ?? 0)}, the drain still waits for ${lastPrinted}, and goes on.`,
      EXIT.timedOut,
    );
  }

  private mentionOthers(drained: ControllerDto[], idle: ControllerDto[]): ControllerDto[] {
    const gone = drained.filter(({ name }) => !idle.some((it) => it.name === name));
    if (gone.length > 0) this.output.note(`Removed meanwhile: ${namesOf(gone)}.`);
    for (const { name, otherLoad } of idle.filter((it) => it.otherLoad > 0))
      this.output.note(`${name} still has ${counted(otherLoad, 'slot')} taken by jobs of its own.`);
    return idle;
  }
}
