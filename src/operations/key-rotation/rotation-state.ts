import type { KeyIds } from '../../platform/crypto/keyring';
import { GONE_AFTER_S } from '../../platform/crypto/keys.repository';
import type { KeysDto } from './keys.dto';

/** Where a rotation stands, from the database's keys and those of the running instances. */
export function rotationStateOf(inUse: KeyIds, instances: KeysDto['instances']): Pick<KeysDto, 'state' | 'advice'> {
  const wanted = new Set(instances.map(({ keyId }) => keyId));
  if (wanted.size > 1) {
    const having = (id: string) => instances.filter(({ keyId }) => keyId === id).map(({ name }) => name);
    const who = [...wanted].map((id) => `${id} on ${having(id).join(', ')}`).join('; ');
    return {
      state: 'spreading',
      advice: `JSCHED_SECRET_KEY is ${who}. Restart them with the same two keys. One that was killed counts for ${GONE_AFTER_S} s.`,
    };
  }
  const [keyId = inUse.keyId] = wanted;
  if (keyId !== inUse.keyId) {
    const advice = `Every instance has the key ${keyId}, which is not in use yet. Run: jsched keys rotate`;
    return { state: 'ready', advice };
  }
  if (inUse.oldKeyId)
    return { state: 'resealing', advice: 'Keep JSCHED_OLD_SECRET_KEY until all values are sealed with the new key.' };
  return {
    state: 'settled',
    advice: instances.some(({ oldKeyId }) => oldKeyId)
      ? 'The old key may go: remove JSCHED_OLD_SECRET_KEY, or with a data folder run "jsched keys retire". Keep a copy for as long as you keep backups from before now.'
      : 'To change the key, restart each instance with the new one as JSCHED_SECRET_KEY and this one as JSCHED_OLD_SECRET_KEY. With a data folder, run "jsched keys new".',
  };
}
