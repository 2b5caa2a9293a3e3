import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { EventCenter } from '../../events/event-center';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Settings } from '../../platform/config/settings';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import { Standby } from '../../platform/leadership/standby';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { oneLine } from '../../platform/text/words';
import type { Controller } from '../controllers/controller.entity';
import { FleetService } from '../controllers/fleet.service';
import { featuresOf, mayLoadHook, runsNoPipelines } from './hook-features';
import { type LoadedHook, partReports } from './hook-reports';

/** A controller whose script console gives no answer this often gets work without the hook. */
const TRIES = 3;
const LOADS_AT_ONCE = 16;

const loadAnswer = z.object({ session: z.string().max(64), parts: partReports });

/** The leader's dealings with one controller's hook. */
interface HookState {
  /** What the last finished try was for; see `goalOf`. */
  reached?: string;
  /** When to try again for the same goal, as something failed. Monotonic. */
  retryAt: number;
  misses: number;
  /** A load has left in this term, and no unload has succeeded since. */
  sent: boolean;
  underWay?: Promise<void>;
}

interface Outcome {
  loadedHook: LoadedHook | null;
  /** Another try may do better, once an operator has granted a permission or installed a plugin. */
  failed: boolean;
}

const goalOf = (controller: Controller, session: string | null) =>
  `${controller.revision} ${session} ${mayLoadHook(controller)} ${runsNoPipelines(controller)}`;

/** The controller as a whole is away, so the failure says nothing about its script console. */
const isAway = ({ kind, starting }: JenkinsError) => starting || kind === 'refused' || kind === 'unconnected';
const mayPass = ({ kind, status }: JenkinsError) => kind === 'unanswered' || status >= 500;

/**
 * Loads the hook into each Jenkins process through its script console, and unloads it. Only the leader loads, so an instance on
 * standby never does. Each term asks each controller once, as it may have restarted unseen, or have another release's hook.
 */
@Injectable()
export class HookLoader {
  /** By controller id. */
  private readonly states = new PerTerm(() => new Map<number, HookState>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly fleet: FleetService,
    private readonly installation: Installation,
    private readonly standby: Standby,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    const options = { name: 'loading the hook', item: 'controller', everyMs: 1000 };
    this.loop = loops.onLeader(options, (term) => this.runOnce(term));
    events.on('controller.changed', this.loop.wake);
  }

  /**
   * Resolves once that Jenkins process has the hook, or is known to do without it. Rejects with a `JenkinsError` if it gave no
   * answer, and is worth asking again.
   */
  async beforeWork(term: Term, controller: Controller, session = controller.session): Promise<void> {
    const state = this.stateOf(term, controller);
    while (controller.approved && state.reached !== goalOf(controller, session)) {
      if (!state.underWay) return this.begin(term, controller, session);
      await state.underWay;
    }
  }

  /** For a controller that lacks a route of the hook, and so has restarted since its last poll. */
  loadAgain(term: Term, controller: Controller): Promise<void> {
    this.stateOf(term, controller).reached = undefined;
    return this.beforeWork(term, controller);
  }

  /** One that is down is left alone: it has lost the hook, can't be reached, or is a second name for another controller. */
  async unloadFromRemoved(controller: Controller, client?: JenkinsClient): Promise<void> {
    const mayHaveIt = controller.loadedHook || (controller.approved && mayLoadHook(controller));
    if (!mayHaveIt || controller.state === 'down' || this.standby.active) return;
    try {
      const { scripts } = client ?? this.fleet.client(controller);
      await scripts.unloadHook(this.installation.id);
      await scripts.setUpNode(this.installation.id, null);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      const about = { controller: controller.name, cause: error.message };
      if (controller.loadedHook?.parts) this.log.warn('a removed controller keeps the hook until it restarts', about);
    }
  }

  private async runOnce(term: Term): Promise<void> {
    const [controllers, states] = [await this.fleet.all(), this.states.of(term)];
    const ids = new Set(controllers.map(({ id }) => id));
    for (const [id, { underWay }] of states) if (!ids.has(id) && !underWay) states.delete(id);
    let room = LOADS_AT_ONCE - [...states.values()].filter(({ underWay }) => underWay !== undefined).length;
    for (const controller of controllers) {
      const { reached, retryAt, underWay } = this.stateOf(term, controller);
      const isDue = reached !== goalOf(controller, controller.session) || performance.now() >= retryAt;
      if (!isDue || underWay || controller.state !== 'up' || !controller.approved || room-- <= 0) continue;
      void this.loop.start({ id: controller.name }, () =>
        this.begin(term, controller, controller.session).catch((error: unknown) => {
          // Only the polls decide on a controller's health.
          if (!(error instanceof JenkinsError)) throw error;
        }),
      );
    }
  }

  private stateOf(term: Term, { id }: Controller): HookState {
    const states = this.states.of(term);
    const state = states.get(id) ?? { retryAt: Infinity, misses: 0, sent: false };
    states.set(id, state);
    return state;
  }

  private begin(term: Term, controller: Controller, session: string | null): Promise<void> {
    const state = this.stateOf(term, controller);
    return (state.underWay ??= this.reach(term, controller, session, state).finally(
      () => (state.underWay = undefined),
    ));
  }

  private async reach(term: Term, controller: Controller, session: string | null, state: HookState): Promise<void> {
    const loads = mayLoadHook(controller);
    const { loadedHook, failed } = await (loads
      ? this.load(controller, session, state)
      : this.unload(controller, state));
    const stored = await this.fleet.readById(controller.id);
    // A load may have overtaken the unload at the controller's removal.
    if (!stored) await this.unloadFromRemoved(controller);
    else if (stored.revision === controller.revision) await this.fleet.recordObserved(term, stored, { loadedHook });
    state.reached = goalOf(controller, session);
    state.retryAt = failed ? performance.now() + this.settings.env.JSCHED_SURVEY_MS : Infinity;
  }

  private async load(controller: Controller, session: string | null, state: HookState): Promise<Outcome> {
    state.sent = true;
    try {
      const answer = loadAnswer.safeParse(await this.fleet.client(controller).scripts.loadHook(this.installation.id));
      if (!answer.success) throw new JenkinsError('garbled', "an answer that is not the hook's");
      state.misses = 0;
      const features = featuresOf({ ...controller, session: answer.data.session, loadedHook: answer.data });
      return { loadedHook: answer.data, failed: features.some((feature) => feature.state === 'missing') };
    } catch (error) {
      if (!(error instanceof JenkinsError) || isAway(error) || (mayPass(error) && ++state.misses < TRIES)) throw error;
      state.misses = 0;
      // What was loaded into this process is still there.
      if (controller.loadedHook?.session === session && controller.loadedHook.parts)
        return { loadedHook: controller.loadedHook, failed: true };
      const closed = error.kind === 'status' && error.status < 500;
      return { loadedHook: { session, failure: { cause: oneLine(error.message, 300), closed } }, failed: true };
    }
  }

  /** No script is sent to a controller that can't have the hook, and no work waits for one that keeps it. */
  private async unload(controller: Controller, state: HookState): Promise<Outcome> {
    const { loadedHook } = controller;
    if (loadedHook ? !loadedHook.failure?.closed : state.sent) {
      try {
        await this.fleet.client(controller).scripts.unloadHook(this.installation.id);
      } catch (error) {
        if (!(error instanceof JenkinsError)) throw error;
        return { loadedHook, failed: true };
      }
    }
    state.sent = false;
    return { loadedHook: null, failed: false };
  }
}
