import { ThreadedModule } from '../../platform/threads/threaded-module';
import type * as maskModule from './mask';

const masking = new ThreadedModule<typeof maskModule>('builds/logs/mask');

/** As `masked`, in a worker thread, because a tenant's log and secrets decide how long that takes. */
export async function maskInThread(tenant: string, bytes: Buffer, secrets: string[], isWhole = true): Promise<Buffer> {
  return secrets.length > 0 ? Buffer.from(await masking.run(tenant, 'masked', bytes, secrets, isWhole)) : bytes;
}
