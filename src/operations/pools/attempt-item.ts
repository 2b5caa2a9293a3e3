import type { Retries } from '../../platform/loops/retries';
import { ClusterError } from './kubernetes/cluster';

/** As `Retries.attempt`, so that one pool's or pod's failure stops no other. A `ClusterError` is no item's fault, and ends the run. */
export async function attemptItem<T>(retries: Retries, id: string, work: () => Promise<T>): Promise<T | undefined> {
  const result = await retries.attempt({ id }, () =>
    work().catch((error: unknown) => (error instanceof ClusterError ? error : Promise.reject(error as Error))),
  );
  if (result instanceof ClusterError) throw result;
  return result;
}
