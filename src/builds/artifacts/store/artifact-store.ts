import type { Readable } from 'node:stream';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Problem } from '../../../gateway/http/problem';
import { Settings, StartError } from '../../../platform/config/settings';
import { digest } from '../../../platform/crypto/digest';
import { Installation } from '../../../platform/database/installation';
import { messageOf } from '../../../platform/logging/log';
import { Outbound } from '../../../platform/network/outbound';
import { TunnelFailed } from '../../../platform/network/tunnel';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { DirectoryBackend } from './directory-backend';
import { S3Backend } from './s3-backend';
import { type BodyLength, type StoreBackend, type StoredFile, StoreUnavailable } from './store-backend';
import { StoreMarker } from './store-marker';

type Owner = Pick<Attempt, 'buildId' | 'number'>;

export const noStore = (): Problem =>
  new Problem(
    409,
    'no_artifact_store',
    'There is no artifact store; docs/operating/artifact-store.md says how to set one.',
  );

function asUnavailable(cause: unknown): StoreUnavailable {
  if (cause instanceof StoreUnavailable) return cause;
  const { code, name, $metadata } = cause as NodeJS.ErrnoException & { $metadata?: { httpStatusCode?: number } };
  const kind = cause instanceof TunnelFailed ? cause.message : (code ?? name);
  const words = [$metadata?.httpStatusCode && `HTTP ${$metadata.httpStatusCode}`, kind].filter(Boolean);
  return new StoreUnavailable(`The artifact store can't be used (${words.join(' ').slice(0, 100)}).`, { cause });
}

/**
 * A file's name in the store. The digest alone tells files apart, whatever their paths hold. The rest is for a person
 * who looks into the store.
 */
export function storedName(path: string): string {
  const hint = path
    .slice(path.lastIndexOf('/') + 1)
    .slice(-60)
    .replace(/[^\w.-]+/g, '_')
    .replace(/\.+(?=\.|$)/g, '');
  return `${digest(path)}-${hint}`;
}

/**
 * The store that the settings name, if any, and where in it an artifact lies. Every failure is a `StoreUnavailable`.
 */
@Injectable()
export class ArtifactStore implements OnModuleInit, OnApplicationShutdown {
  private backend?: StoreBackend;

  constructor(
    private readonly settings: Settings,
    private readonly installation: Installation,
    private readonly marker: StoreMarker,
    private readonly outbound: Outbound,
  ) {}

  get configured(): boolean {
    return this.backend !== undefined;
  }

  /** At its last check, the store was not the one that holds the installation's files. */
  get mismatched(): boolean {
    return this.marker.wasMissing;
  }

  /** An S3 store is not contacted here: while it is unavailable, builds must run all the same. */
  async onModuleInit(): Promise<void> {
    const { env } = this.settings;
    const { JSCHED_ARTIFACT_S3_ENDPOINT: endpoint, JSCHED_ARTIFACT_S3_BUCKET: bucket } = env;
    const { JSCHED_ARTIFACT_S3_ACCESS_KEY: accessKeyId, JSCHED_ARTIFACT_S3_SECRET_KEY: secretAccessKey } = env;
    const keys = accessKeyId && secretAccessKey && { accessKeyId, secretAccessKey };
    const credentials = env.JSCHED_ARTIFACT_S3_CREDENTIALS === 'aws' ? 'aws' : keys;
    if (env.JSCHED_ARTIFACT_DIR) {
      const directory = new DirectoryBackend(env.JSCHED_ARTIFACT_DIR, env.JSCHED_ARTIFACT_RESERVE_BYTES);
      await directory.prepare().catch((error: unknown) => {
        throw new StartError(`JSCHED_ARTIFACT_DIR can't be used: ${messageOf(error)}`);
      });
      this.backend = directory;
    } else if (endpoint && bucket && credentials) {
      this.backend = await S3Backend.open(
        {
          endpoint,
          bucket,
          credentials,
          region: env.JSCHED_ARTIFACT_S3_REGION ?? 'us-east-1',
          prefix: env.JSCHED_ARTIFACT_S3_PREFIX ?? '',
          pathStyle: env.JSCHED_ARTIFACT_S3_PATH_STYLE ?? true,
        },
        this.outbound,
      );
    }
  }

  onApplicationShutdown(): void {
    this.backend?.close?.();
  }

  /** Throws `WrongStore` unless this is the store that holds the installation's files. */
  verify(): Promise<void> {
    return this.use((backend) => this.marker.verify(backend));
  }

  accept(): Promise<void> {
    return this.use((backend) => this.marker.accept(backend));
  }

  checkFreeSpace(): Promise<void> {
    return this.use(async (backend) => backend.checkFreeSpace?.());
  }

  async put(owner: Owner, path: string, body: Readable, length: BodyLength): Promise<void> {
    await this.verify();
    await this.use((backend) => backend.put(this.keyOf(owner, path), body, length));
  }

  /** Null unless the store has the file with that size. */
  async get(owner: Owner, path: string, size: number): Promise<StoredFile | null> {
    const file = await this.use((backend) => backend.get(this.keyOf(owner, path)));
    if (file?.size === size) return file;
    file?.body.destroy();
    await this.verify();
    return null;
  }

  async has(owner: Owner, path: string, size: number): Promise<boolean> {
    const found = (await this.use((backend) => backend.size(this.keyOf(owner, path)))) === size;
    if (!found) await this.verify();
    return found;
  }

  removePartialWrites(owner: Owner): Promise<void> {
    return this.use((backend) => backend.removePartialWrites(this.folderOf(owner)));
  }

  async remove(owner: Owner, paths: string[]): Promise<void> {
    await this.verify();
    await this.use((backend) => backend.remove(this.folderOf(owner), paths.map(storedName)));
  }

  private folderOf({ buildId, number }: Owner): string {
    return `${this.installation.id}/${Math.floor(buildId / 1000)}/${buildId}-${number}`;
  }

  private keyOf(owner: Owner, path: string): string {
    return `${this.folderOf(owner)}/${storedName(path)}`;
  }

  private async use<T>(work: (backend: StoreBackend) => Promise<T>): Promise<T> {
    if (!this.backend) throw new StoreUnavailable('This instance has no artifact store.');
    return work(this.backend).catch((cause: unknown) => Promise.reject(asUnavailable(cause)));
  }
}
