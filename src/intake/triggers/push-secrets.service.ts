import { Injectable } from '@nestjs/common';
import { makeWebhookSecret } from '../../callbacks/webhooks/standard-webhooks';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockTenant } from '../../platform/database/locks';
import type { Sql } from '../../platform/database/sql';
import type { PushSecret } from './push-secret.entity';
import { PushSecretsRepository } from './push-secrets.repository';
import type { PushSecretBody, PushSecretDto } from './triggers.dto';
import { TriggersQueries } from './triggers.queries';

export const pushUrlOf = ({ publicUrl }: Settings, tenant: string): string => `${publicUrl}/api/v1/pushes/${tenant}`;

/** Each tenant's secret for the webhooks of its git hosts. */
@Injectable()
export class PushSecretsService {
  constructor(
    private readonly database: Database,
    private readonly repository: PushSecretsRepository,
    private readonly queries: TriggersQueries,
    private readonly secrets: Secrets,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** The secrets that a push may be signed with now. A disabled tenant has none. */
  async valid(tenant: string): Promise<string[]> {
    const row = await this.queries.pushSecretIfEnabled(tenant);
    const encrypted = [row?.secret, this.overlapsUntil(row) && row?.previousSecret];
    return encrypted.flatMap((each) => (each ? this.secrets.decrypt(each) : []));
  }

  async show(tenant: string, sql: Sql = this.database): Promise<PushSecretDto> {
    const row = await this.repository.find(sql, tenant);
    return {
      url: pushUrlOf(this.settings, tenant),
      isSet: Boolean(row),
      previousValidUntil: iso(this.overlapsUntil(row)),
    };
  }

  /** Setting the current secret again changes nothing, so the call can be repeated. */
  set(tenant: string, { secret, replace, overlap }: PushSecretBody): Promise<PushSecretDto> {
    return this.database.transaction(async (tx) => {
      await lockTenant(tx, tenant);
      const old = await this.repository.find(tx, tenant);
      if (old && this.secrets.decrypt(old.secret) === secret) return this.show(tenant, tx);
      if (old && !replace) {
        const detail = `"${tenant}" has a push secret, which its webhooks may be using. Ask to replace it if you mean to.`;
        throw new Problem(409, 'secret_exists', detail);
      }
      // GitLab takes a secret of this form as a signing token too.
      const next = secret ?? makeWebhookSecret();
      const previous = old ? await this.secrets.encrypt(tx, this.secrets.decrypt(old.secret)) : null;
      await this.repository.save(tx, {
        tenant,
        secret: await this.secrets.encrypt(tx, next),
        previousSecret: previous,
        previousUntil: old ? this.clock.in(overlap * 1000) : null,
      });
      return { ...(await this.show(tenant, tx)), secret: secret ? undefined : next };
    });
  }

  private overlapsUntil(row: PushSecret | null): Date | null {
    return row?.previousUntil && row.previousUntil > this.clock.now() ? row.previousUntil : null;
  }
}
