import { ThreadedModule } from '../../platform/threads/threaded-module';
import type * as tasks from './mask';

const masking = new ThreadedModule<typeof tasks>('builds/logs/mask');

/** As `masked`, in a worker thread: the time that it takes is the tenant's to choose. */
export async function maskInThread(tenant: string, bytes: Buffer, secrets: string[], isWhole = true): Promise<Buffer> {
  return secrets.length > 0 ? Buffer.from(await masking.run(tenant, 'masked', bytes, secrets, isWhole)) : bytes;
}
