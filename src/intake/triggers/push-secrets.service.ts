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
import type { PushSecretBody, PushSecretDto } from './triggers.dto';

interface Row {
  secret: string;
  previousSecret: string | null;
  previousUntil: Date | null;
}

export const pushUrlOf = ({ publicUrl }: Settings, tenant: string): string => `${publicUrl}/api/v1/pushes/${tenant}`;

/** Each tenant's secret for the webhooks of its git hosts. */
@Injectable()
export class PushSecretsService {
  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** None for a tenant that is disabled. */
  async valid(tenant: string): Promise<string[]> {
    const [row] = await this.database.rows<Row>(
      'SELECT s.* FROM push_secrets s JOIN tenants t ON t.name = s.tenant WHERE s.tenant = ? AND NOT t.disabled',
      [tenant],
    );
    const sealed = [row?.secret, this.overlapsUntil(row) && row?.previousSecret];
    return sealed.flatMap((each) => (each ? this.secrets.decrypt(each) : []));
  }

  async show(tenant: string, sql: Sql = this.database): Promise<PushSecretDto> {
    const row = await this.read(sql, tenant);
    return {
      url: pushUrlOf(this.settings, tenant),
      isSet: Boolean(row),
      previousValidUntil: iso(this.overlapsUntil(row)),
    };
  }

  /** Setting the secret that already holds changes nothing, so the call can be repeated. */
  set(tenant: string, { secret, replace, overlap }: PushSecretBody): Promise<PushSecretDto> {
    return this.database.transaction(async (tx) => {
      await lockTenant(tx, tenant);
      const old = await this.read(tx, tenant);
      if (old && this.secrets.decrypt(old.secret) === secret) return this.show(tenant, tx);
      if (old && !replace) {
        const detail = `"${tenant}" has a push secret, which its webhooks may be using. Ask to replace it if you mean to.`;
        throw new Problem(409, 'secret_exists', detail);
      }
      // In this form GitLab takes it as a signing token too.
      const next = secret ?? makeWebhookSecret();
      const previous = old ? await this.secrets.encrypt(tx, this.secrets.decrypt(old.secret)) : null;
      await tx.execute('REPLACE INTO push_secrets VALUES (?)', [
        [tenant, await this.secrets.encrypt(tx, next), previous, old ? this.clock.in(overlap * 1000) : null],
      ]);
      return { ...(await this.show(tenant, tx)), secret: secret ? undefined : next };
    });
  }

  private async read(sql: Sql, tenant: string): Promise<Row | undefined> {
    return (await sql.rows<Row>('SELECT * FROM push_secrets WHERE tenant = ?', [tenant]))[0];
  }

  private overlapsUntil(row: Row | undefined): Date | null {
    return row?.previousUntil && row.previousUntil > this.clock.now() ? row.previousUntil : null;
  }
}
