import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { counted, listed, quoted } from '../../platform/text/words';
import { PoolReader } from './pool-reader';
import { PoolSettings } from './pool-settings';
import { PoolsRepository } from './pools.repository';
import { RetiredPods } from './retired-pods';

/** Alerts on pods that fail to start, an unavailable cluster, pods that are in no pool, and pods that are kept for their artifacts. */
@Injectable()
export class PoolAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly pools: PoolsRepository,
    private readonly settings: PoolSettings,
    private readonly reader: PoolReader,
    private readonly retired: RetiredPods,
  ) {
    alertEvaluator.register({
      kind: 'pool.failing',
      find: () => this.findFailing(),
      allClear: ({ name }) => ({
        title: `Pool ${quoted(name)} no longer fails to start pods`,
        detail: 'One got ready, or the pool was saved again or deleted.',
      }),
    });
    alertEvaluator.register({
      kind: 'pool.cluster_away',
      find: () => this.findOutage(),
      allClear: () => ({ title: 'Kubernetes can be used again', detail: 'The pools grow and shrink as before.' }),
    });
    alertEvaluator.register({
      kind: 'pool.unknown_pods',
      find: async () => this.findUnknown(),
      allClear: () => ({ title: 'The unknown pods are gone', detail: 'Every pod with our label is in a pool.' }),
    });
    alertEvaluator.register({
      kind: 'pool.holds_artifacts',
      everyMs: 5000,
      find: () => this.findKeptForArtifacts(),
      allClear: ({ name }) => ({
        title: `No pod of pool ${quoted(name)} stays for its artifacts`,
        detail: 'The pool shrinks as before.',
      }),
    });
  }

  private async findKeptForArtifacts(): Promise<AlertFinding[]> {
    return (this.settings.on ? await this.reader.read() : []).flatMap(({ name, members }) => {
      const kept = members.flatMap(({ incompleteTransfers, joined }) =>
        joined && incompleteTransfers > 0 ? [joined.name] : [],
      );
      const describe = () => ({
        title: `Pool ${quoted(name)} keeps pods for their artifacts`,
        detail: `Artifacts that are past the store's limits, or could not be copied, are only on ${listed(kept)}. Such a pod stays until its jobs' rules discard them.`,
        action:
          'Raise the JSCHED_ARTIFACT_LIMIT_ settings or mend the store, and run "jsched controllers remove NAME --drain", which copies them. Or save the pool with acceptArtifactLoss.',
      });
      return kept.length > 0 ? [{ subject: name, name, describe }] : [];
    });
  }

  private async problems() {
    return this.settings.on ? this.pools.listProblems() : [];
  }

  private async findFailing(): Promise<AlertFinding[]> {
    return (await this.problems())
      .filter(({ failure }) => failure)
      .map(({ name, failure }) => ({
        subject: name,
        name,
        describe: () => ({
          title: `Pool ${quoted(name)} can't start pods`,
          detail: `A pod was given up, as ${failure}. The pool now tries one at a time, with growing pauses. Its builds wait.`,
          action:
            'Look at the next pod with kubectl describe and kubectl logs. Mend the template or the cluster; saving the pool ends the pause.',
        }),
      }));
  }

  private findUnknown(): AlertFinding[] | null {
    const { unknown } = this.retired;
    if (!unknown) return this.settings.on ? null : [];
    const describe = () => ({
      title: `The database doesn't know ${counted(unknown.length, 'pod')} with our label`,
      detail: `They were made in a time that a restore has forgotten, or by another installation with the same data, and are left alone: ${listed(unknown, 20)}.`,
      action:
        'Unless they are those of another installation, remove them with "kubectl delete pod" once their builds have ended.',
    });
    return unknown.length > 0 ? [{ subject: 'pods', name: 'pods', describe }] : [];
  }

  private async findOutage(): Promise<AlertFinding[]> {
    const outage = (await this.problems()).find((pool) => pool.outage)?.outage;
    const describe = () => ({
      title: "Kubernetes can't be used",
      detail: `Cause: ${outage}. No pod is started or removed meanwhile. Those that run go on taking builds.`,
      action:
        "Check the API server, and that the scheduler's account may list, watch, create and delete pods in JSCHED_POOL_NAMESPACE.",
    });
    return outage ? [{ subject: 'cluster', name: 'cluster', describe }] : [];
  }
}
