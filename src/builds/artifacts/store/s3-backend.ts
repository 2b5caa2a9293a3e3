import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { S3 } from '@aws-sdk/client-s3';
import type { Outbound } from '../../../platform/network/outbound';
import type { BodyLength, StoreBackend, StoredFile } from './store-backend';

export interface S3Access {
  endpoint: string;
  region: string;
  bucket: string;
  prefix: string;
  /** With `aws`, the SDK looks for them: in its variables and files, by a web identity, and at the metadata services. */
  credentials: { accessKeyId: string; secretAccessKey: string } | 'aws';
  pathStyle: boolean;
}

const PART_BYTES = 5 * 1024 * 1024;
const PARTS_AT_ONCE = 2;
const MAX_PARTS = 10_000;
/** Callers' slow downloads must leave sockets for the transfers. */
const AGENT = { keepAlive: true, maxSockets: Infinity };

function nullIfMissing(error: unknown): null {
  if (['NoSuchKey', 'NotFound'].includes((error as Error).name)) return null;
  throw error;
}

/** A bucket with Object Lock refuses a write without a checksum, and Content-MD5 is the one that all stores know. */
function sendContentMd5(client: S3): void {
  client.middlewareStack.add(
    (next) => (args) => {
      const { method, body, headers } = args.request as {
        method: string;
        body?: Buffer;
        headers: Record<string, string>;
      };
      if (method === 'PUT')
        headers['content-md5'] = createHash('md5')
          .update(body ?? '')
          .digest('base64');
      return next(args);
    },
    { step: 'build' },
  );
}

/** A store in an S3 bucket. S3 itself shows an object only once it is whole. */
export class S3Backend implements StoreBackend {
  private constructor(
    private readonly client: S3,
    private readonly bucket: string,
    private readonly prefix: string[],
  ) {}

  /** Loads the SDK only now, as that is slow and most installations don't need it. Sends no request. */
  static async open(
    { endpoint, region, bucket, prefix, credentials, pathStyle }: S3Access,
    outbound: Outbound,
  ): Promise<S3Backend> {
    const sdk = await import('@aws-sdk/client-s3');
    // Its notice about Node 20 concerns later releases than ours, and would be the one line in the log that isn't JSON.
    process.env['AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'] ??= 'true';
    const client = new sdk.S3({
      endpoint,
      region,
      forcePathStyle: pathStyle,
      // With keys and this mode, nothing in the machine's AWS configuration makes the SDK ask a metadata service.
      credentials: credentials === 'aws' ? undefined : credentials,
      defaultsMode: 'standard',
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
      // Many other stores refuse AWS' newer checksums. The signature already covers each part's SHA-256.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // The SDK also uses this to exchange a web identity at STS. It asks a metadata service directly.
      requestHandler: {
        connectionTimeout: 5000,
        socketTimeout: 60_000,
        httpAgent: outbound.agentFor('http:', AGENT) ?? AGENT,
        httpsAgent: outbound.agentFor('https:', AGENT) ?? AGENT,
      },
    });
    sendContentMd5(client);
    return new S3Backend(client, bucket, prefix.split('/').filter(Boolean));
  }

  async put(key: string, body: Readable, { maxBytes }: BodyLength): Promise<void> {
    const { Upload } = await import('@aws-sdk/lib-storage');
    await new Upload({
      client: this.client,
      params: { ...this.at(key), Body: body, ContentType: 'application/octet-stream' },
      partSize: Math.max(PART_BYTES, Math.ceil(maxBytes / MAX_PARTS)),
      queueSize: PARTS_AT_ONCE,
    }).done();
  }

  async get(key: string): Promise<StoredFile | null> {
    const found = await this.client.getObject(this.at(key)).catch(nullIfMissing);
    return found && { body: found.Body as Readable, size: found.ContentLength ?? 0 };
  }

  async size(key: string): Promise<number | null> {
    return (await this.client.headObject(this.at(key)).catch(nullIfMissing))?.ContentLength ?? null;
  }

  async removePartialWrites(folder: string): Promise<void> {
    const { Bucket, Key: Prefix } = this.at(`${folder}/`);
    const { Uploads = [] } = await this.client.listMultipartUploads({ Bucket, Prefix });
    for (const { Key, UploadId } of Uploads) await this.client.abortMultipartUpload({ Bucket, Key, UploadId });
  }

  async remove(folder: string, names: string[]): Promise<void> {
    // One by one: deleting many at once needs a checksum on which stores disagree.
    for (const name of names) await this.client.deleteObject(this.at(`${folder}/${name}`));
  }

  close(): void {
    this.client.destroy();
  }

  private at(key: string) {
    return { Bucket: this.bucket, Key: [...this.prefix, key].join('/') };
  }
}
