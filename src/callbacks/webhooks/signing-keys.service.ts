import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { SigningKey } from './signing-key.entity';
import { makeWebhookSecret } from './standard-webhooks';
import type { RotationBody, RotationDto } from './webhooks.dto';

/** The secrets that webhooks are signed with: one for each subscription, and one for a tenant's callback URLs. */
@Injectable()
export class SigningKeysService {
  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  /** The newest first. Until a tenant takes a secret, its messages are signed with one that nobody else knows. */
  async currentSecrets(tenant: string, webhookId: number): Promise<string[]> {
    const [key] = await this.database.rows<SigningKey>(
      'SELECT * FROM signing_keys WHERE tenant = ? AND webhookId = ?',
      [tenant, webhookId],
    );
    if (!key) return [makeWebhookSecret(Buffer.from(this.secrets.sign(`callbacks of ${tenant}`)))];
    const previous =
      key.previousSecret && key.previousUntil && key.previousUntil > this.clock.now() ? [key.previousSecret] : [];
    return [key.secret, ...previous].map((sealed) => this.secrets.decrypt(sealed));
  }

  /** Setting the secret that already holds changes nothing, so the call can be repeated. */
  async rotate(
    tx: Transaction,
    tenant: string,
    webhookId: number,
    { secret, overlap }: RotationBody,
  ): Promise<RotationDto> {
    const old = await tx.manager.findOneBy(SigningKey, { tenant, webhookId });
    if (old && this.secrets.decrypt(old.secret) === secret) return { previousValidUntil: iso(old.previousUntil) };
    const next = secret ?? makeWebhookSecret();
    const previousUntil = old && this.clock.in(overlap * 1000);
    const previousSecret = old && (await this.secrets.encrypt(tx, this.secrets.decrypt(old.secret)));
    await tx.manager.upsert(
      SigningKey,
      { tenant, webhookId, secret: await this.secrets.encrypt(tx, next), previousSecret, previousUntil },
      ['tenant', 'webhookId'],
    );
    return { secret: secret ? undefined : next, previousValidUntil: iso(previousUntil) };
  }
}
