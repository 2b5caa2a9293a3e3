import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { Database } from '../../platform/database/database';
import { counted, listed, quoted } from '../../platform/text/words';
import type { PoolState } from './pool';
import { PoolSettings } from './pool-settings';
import { PoolReader } from './pool-reader';
import { RetiredPods } from './retired-pods';

type Trouble = Pick<PoolState, 'name' | 'failure' | 'outage'>;

/** A pool whose pods don't get ready, a cluster that can't be asked, and pods that are in no pool. */
@Injectable()
export class PoolAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly database: Database,
    private readonly settings: PoolSettings,
    private readonly store: PoolReader,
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
    return (this.settings.on ? await this.store.read() : []).flatMap(({ name, members }) => {
      const holding = members.flatMap(({ incompleteTransfers: unstoredCopies, joined }) =>
        joined && unstoredCopies > 0 ? [joined.name] : [],
      );
      const describe = () => ({
        title: `Pool ${quoted(name)} keeps pods for their artifacts`,
        detail: `Artifacts that are past the store's limits, or could not be copied, are only on ${listed(holding)}. Such a pod stays until its jobs' rules discard them.`,
        action:
          'Raise the JSCHED_ARTIFACT_LIMIT_ settings or mend the store, and run "jsched controllers remove NAME --drain", which copies them. Or save the pool with acceptArtifactLoss.',
      });
      return holding.length > 0 ? [{ subject: name, name, describe }] : [];
    });
  }

  private async troubles(): Promise<Trouble[]> {
    return this.settings.on ? this.database.rows('SELECT name, failure, outage FROM pools ORDER BY name') : [];
  }

  private async findFailing(): Promise<AlertFinding[]> {
    return (await this.troubles())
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
    const outage = (await this.troubles()).find((pool) => pool.outage)?.outage;
    const describe = () => ({
      title: "Kubernetes can't be used",
      detail: `Cause: ${outage}. No pod is started or removed meanwhile. Those that run go on taking builds.`,
      action:
        "Check the API server, and that the scheduler's account may list, watch, create and delete pods in JSCHED_POOL_NAMESPACE.",
    });
    return outage ? [{ subject: 'cluster', name: 'cluster', describe }] : [];
  }
}
