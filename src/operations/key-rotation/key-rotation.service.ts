import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Keyring } from '../../platform/crypto/keyring';
import { lockKeys, runningInstances } from '../../platform/crypto/keys.repository';
import { Database } from '../../platform/database/database';
import { beginKeyRotation, type KeysInUse } from '../../platform/database/installation.repository';
import { lockConfiguration } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import type { KeysDto } from './keys.dto';
import { ReencryptionProgressRepository } from './reencryption-progress.repository';
import { rotationStateOf } from './rotation-state';

/** Begins a key rotation, by changing the key that encrypts, and shows how far it is. `Reencryptor` does the rest. */
@Injectable()
export class KeyRotationService {
  constructor(
    private readonly database: Database,
    private readonly progress: ReencryptionProgressRepository,
    private readonly keyring: Keyring,
    private readonly log: Log,
  ) {}

  read(): Promise<KeysDto> {
    return this.database.transaction(async (tx) => this.show(tx, await lockKeys(tx)));
  }

  /** Repeating it changes nothing. Every instance has all the keys in use, and two at most, so no third key can be needed. */
  begin(): Promise<KeysDto> {
    return this.database.transaction(async (tx) => {
      // Edits take this lock before they encrypt, so the other order would deadlock with them.
      await lockConfiguration(tx);
      const now = await this.show(tx, await lockKeys(tx, { alone: true }));
      if (now.state === 'spreading') throw new Problem(409, 'keys_differ', now.advice);
      if (now.state === 'settled' && !this.keyring.oldKeyId)
        throw new Problem(409, 'no_new_key', `No instance has a new key. ${now.advice}`);
      if (now.state !== 'ready') return now;
      const change = { keyId: now.instances[0]?.keyId, oldKeyId: now.keyId };
      await beginKeyRotation(tx, change);
      await this.progress.deleteAll(tx);
      tx.afterCommit(() => this.log.info('rotating the key', change));
      return this.show(tx, await lockKeys(tx));
    });
  }

  private async show(tx: Transaction, keys: KeysInUse): Promise<KeysDto> {
    const instances = await runningInstances(tx);
    const columns = (await this.progress.list(tx)).map(({ progress }) => progress);
    const sum = (field: 'reencrypted' | 'damaged') => columns.reduce((all, progress) => all + progress[field], 0);
    const next = keys.oldKeyId ? columns.find(({ done }) => !done) : undefined;
    return {
      ...rotationStateOf(keys, instances),
      ...keys,
      rotatedAt: iso(keys.rotatedAt),
      resealed: sum('reencrypted'),
      damaged: sum('damaged'),
      at: next ? `${next.place}${next.afterId ? `, after row ${next.afterId}` : ''}` : null,
      instances,
    };
  }
}
