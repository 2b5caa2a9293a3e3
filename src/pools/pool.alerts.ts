import { Injectable } from '@nestjs/common';
import type { Finding } from '../alerts/condition';
import { Conditions } from '../alerts/conditions';
import { Database } from '../platform/database';
import { quoted } from '../platform/words';
import type { Pool } from './pool';
import { PoolSettings } from './pool-settings';

type Trouble = Pick<Pool, 'name' | 'failure' | 'outage'>;

/** A pool whose pods don't get ready, and a cluster that can't be asked. */
@Injectable()
export class PoolAlerts {
  constructor(
    conditions: Conditions,
    private readonly database: Database,
    private readonly settings: PoolSettings,
  ) {
    conditions.watch({
      kind: 'pool.failing',
      find: () => this.findFailing(),
      allClear: ({ name }) => ({
        title: `Pool ${quoted(name)} no longer fails to start pods`,
        detail: 'One got ready, or the pool was saved again or deleted.',
      }),
    });
    conditions.watch({
      kind: 'pool.cluster_away',
      find: () => this.findOutage(),
      allClear: () => ({ title: 'Kubernetes can be used again', detail: 'The pools grow and shrink as before.' }),
    });
  }

  private async troubles(): Promise<Trouble[]> {
    return this.settings.on ? this.database.rows('SELECT name, failure, outage FROM pools ORDER BY name') : [];
  }

  private async findFailing(): Promise<Finding[]> {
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

  private async findOutage(): Promise<Finding[]> {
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
