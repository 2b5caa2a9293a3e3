import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { SigningKeysRepository } from './signing-keys.repository';
import { makeWebhookSecret } from './standard-webhooks';
import type { RotationBody, RotationDto } from './webhooks.dto';

/** The secrets that webhooks are signed with: one for each subscription, and one for a tenant's callback URLs. */
@Injectable()
export class SigningKeysService {
  constructor(
    private readonly keys: SigningKeysRepository,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  /** The newest first. Until a tenant takes a secret, its messages are signed with a secret that nobody else knows. */
  async currentSecrets(tenant: string, webhookId: number): Promise<string[]> {
    const key = await this.keys.find(tenant, webhookId);
    if (!key) return [makeWebhookSecret(Buffer.from(this.secrets.sign(`callbacks of ${tenant}`)))];
    const previous =
      key.previousSecret && key.previousUntil && key.previousUntil > this.clock.now() ? [key.previousSecret] : [];
    return [key.secret, ...previous].map((encrypted) => this.secrets.decrypt(encrypted));
  }

  /** Setting the secret that is already in use changes nothing, so the call can be repeated. */
  async rotate(
    tx: Transaction,
    tenant: string,
    webhookId: number,
    { secret, overlap }: RotationBody,
  ): Promise<RotationDto> {
    const old = await this.keys.find(tenant, webhookId, tx);
    if (old && this.secrets.decrypt(old.secret) === secret) return { previousValidUntil: iso(old.previousUntil) };
    const next = secret ?? makeWebhookSecret();
    const previousUntil = old && this.clock.in(overlap * 1000);
    const previousSecret = old && (await this.secrets.encrypt(tx, this.secrets.decrypt(old.secret)));
    await this.keys.save(tx, {
      tenant,
      webhookId,
      secret: await this.secrets.encrypt(tx, next),
      previousSecret,
      previousUntil,
    });
    return { secret: secret ? undefined : next, previousValidUntil: iso(previousUntil) };
  }
}
