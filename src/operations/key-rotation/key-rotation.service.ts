import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Database } from '../../platform/database/database';
import { runningInstances } from '../../platform/crypto/key-reporter';
import { Keyring } from '../../platform/crypto/keyring';
import { type KeysInUse, lockKeys } from '../../platform/crypto/keys.repository';
import { lockConfiguration } from '../../platform/database/locks';
import { Log } from '../../platform/logging/log';
import type { Transaction } from '../../platform/database/transaction';
import type { KeysDto } from './keys.dto';
import { readProgress } from './reencryption-progress.repository';
import { rotationStateOf } from './rotation-state';

async function show(tx: Transaction, keys: KeysInUse): Promise<KeysDto> {
  const instances = await runningInstances(tx);
  const columns = (await readProgress(tx)).map(({ progress }) => progress);
  const sum = (field: 'resealed' | 'damaged') => columns.reduce((all, progress) => all + progress[field], 0);
  const next = keys.oldKeyId ? columns.find(({ done }) => !done) : undefined;
  return {
    ...rotationStateOf(keys, instances),
    ...keys,
    rotatedAt: iso(keys.rotatedAt),
    resealed: sum('resealed'),
    damaged: sum('damaged'),
    at: next ? `${next.place}${next.afterId ? `, after row ${next.afterId}` : ''}` : null,
    instances,
  };
}

/** Changes the key that seals. `Resealer` does the rest. */
@Injectable()
export class KeyRotationService {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly log: Log,
  ) {}

  read(): Promise<KeysDto> {
    return this.database.transaction(async (tx) => show(tx, await lockKeys(tx)));
  }

  /** Repeating it changes nothing. Every instance has all keys in use and only two, so no third can come into play. */
  begin(): Promise<KeysDto> {
    return this.database.transaction(async (tx) => {
      // Edits take this lock before they seal, so the other order would deadlock with them.
      await lockConfiguration(tx);
      const now = await show(tx, await lockKeys(tx, { alone: true }));
      if (now.state === 'spreading') throw new Problem(409, 'keys_differ', now.advice);
      if (now.state === 'settled' && !this.keyring.oldKeyId)
        throw new Problem(409, 'no_new_key', `No instance has a new key. ${now.advice}`);
      if (now.state !== 'ready') return now;
      const change = { keyId: now.instances[0]?.keyId, oldKeyId: now.keyId };
      await tx.execute('UPDATE installation SET keyId = ?, oldKeyId = ?, rotatedAt = UTC_TIMESTAMP(3)', [
        change.keyId,
        change.oldKeyId,
      ]);
      await tx.execute('DELETE FROM resealing');
      tx.afterCommit(() => this.log.info('rotating the key', change));
      return show(tx, await lockKeys(tx));
    });
  }
}
