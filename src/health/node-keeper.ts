import { Injectable } from '@nestjs/common';
import { type ControllerNodes, labelsNotOnNode, type NodeSetUp } from '../fleet/controllers/controller-nodes';
import type { Controller } from '../fleet/controllers/controller.entity';
import { FleetService } from '../fleet/controllers/fleet.service';
import { mayLoadHook } from '../fleet/hook/hook-features';
import type { ControllerObservation } from '../jenkins/client/controller-calls';
import { groovyFile } from '../jenkins/client/groovy-files';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import type { NodeLabels } from '../jenkins/client/node-labels';
import { JenkinsError } from '../jenkins/jenkins-error';
import { BUILT_IN_LABELS } from '../jenkins/syntax/label-expression';
import { Settings } from '../platform/config/settings';
import { digest } from '../platform/crypto/digest';
import { Installation } from '../platform/database/installation';
import type { Term } from '../platform/leadership/term';
import { Background } from '../platform/loops/background';
import type { ControllerHealth } from './controller-health';
import { HealthRecorder } from './health-recorder';

/** The pause after a set-up that got no answer. One that was refused is tried again with each survey. */
const UNANSWERED_PAUSE_MS = 2000;

const FORBIDDEN = 'an operator has forbidden loading the hook';

const isRefusal = ({ kind, status }: JenkinsError) => kind === 'garbled' || (kind === 'status' && status < 500);

const problemOf = ({ status, fromJenkins, message }: JenkinsError) =>
  status === 403 && fromJenkins
    ? "the scheduler's user lacks Overall/Administer"
    : `the script console gave ${message}`;

function nullIfJenkinsFailed(error: unknown): null {
  if (error instanceof JenkinsError) return null;
  throw error;
}

/**
 * Labels that a hook reported are the node's own. Added again, they would be reported even after their removal. Those that
 * any other holder of an enrolment token reported are only its word.
 */
const toAdd = ({ hookKey, stated, capabilities }: Controller) => (hookKey ? stated : capabilities);

interface KeptNodes {
  labels: NodeLabels;
  setUp: NodeSetUp;
  underWay: boolean;
  /** The script's extensions may be in the Jenkins process. */
  mayBeLoaded: boolean;
  /** On the monotonic clock. */
  nextTryAt: number;
}

/**
 * Keeps each controller's built-in node set up by `groovy/set-up-node.groovy`: in each new Jenkins process, and when the
 * controller's labels change. No poll waits for the script. Builds that depend on it do, by `nodeSetUpFilter`.
 */
@Injectable()
export class NodeKeeper {
  private readonly kept = new WeakMap<ControllerHealth, KeptNodes>();
  private readonly script = digest(groovyFile('set-up-node'));

  constructor(
    private readonly fleet: FleetService,
    private readonly recorder: HealthRecorder,
    private readonly installation: Installation,
    private readonly settings: Settings,
    private readonly background: Background,
  ) {}

  /** Starts the set-up if it is due, and returns what is to be stored of this poll. */
  afterPoll(term: Term, health: ControllerHealth, { session, labels }: ControllerObservation): ControllerNodes {
    const { controller } = health;
    const key = digest(session, controller.revision, toAdd(controller).labels, mayLoadHook(controller), this.script);
    const pending = { key, state: 'pending' } as const;
    const kept = this.kept.get(health) ?? {
      labels,
      setUp: controller.nodes?.setUp ?? pending,
      underWay: false,
      mayBeLoaded: controller.nodes?.setUp.state === 'done',
      nextTryAt: 0,
    };
    this.kept.set(health, kept);
    // Where the set-up fails, each try also reads whether agents take steps without a label.
    if (labels.agents.length > kept.labels.agents.length) kept.nextTryAt = 0;
    kept.labels = labels;
    if (kept.setUp.key !== key) Object.assign(kept, { setUp: pending, nextTryAt: 0 });
    const isWanted = kept.setUp.state !== 'done' || labelsNotOnNode(toAdd(controller), labels).length > 0;
    if (isWanted && controller.approved && !kept.underWay && performance.now() >= kept.nextTryAt) {
      kept.underWay = true;
      void this.background
        .run('setting up a built-in node', () => this.setUpAndRecord(term, health, kept))
        .finally(() => (kept.underWay = false));
    }
    return { ...labels, setUp: kept.setUp };
  }

  private async setUpAndRecord(term: Term, health: ControllerHealth, kept: KeptNodes): Promise<void> {
    const { controller } = health;
    const { key } = kept.setUp;
    kept.nextTryAt = performance.now() + UNANSWERED_PAUSE_MS;
    const client = this.fleet.client(controller);
    const error = await this.runScript(client, controller, kept);
    const problem = mayLoadHook(controller) ? error && problemOf(error) : FORBIDDEN;
    const usage = problem && (await client.controller.nodeUsage().catch(nullIfJenkinsFailed));
    if (kept.setUp.key !== key || (problem && !usage)) return;
    kept.setUp = problem && usage ? { key, state: 'failed', problem, ...usage } : { key, state: 'done' };
    if (!error || isRefusal(error)) kept.nextTryAt = performance.now() + this.settings.env.JSCHED_SURVEY_MS;
    await this.recorder.record(term, health, { nodes: { ...kept.labels, setUp: kept.setUp } });
  }

  /** Loads the script's extensions, or removes them where the hook is forbidden. */
  private async runScript(
    client: JenkinsClient,
    controller: Controller,
    kept: KeptNodes,
  ): Promise<JenkinsError | null> {
    const loads = mayLoadHook(controller);
    if (!loads && !kept.mayBeLoaded) return null;
    const labels = toAdd(controller).labels.filter((label) => !BUILT_IN_LABELS.includes(label));
    try {
      await client.scripts.setUpNode(this.installation.id, loads ? labels : null);
      kept.mayBeLoaded = loads;
      return null;
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      kept.mayBeLoaded ||= !isRefusal(error);
      return error;
    }
  }
}
