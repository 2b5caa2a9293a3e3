import { rotationStateOf } from '../../key-rotation/rotation-state';
import { runningInstances } from '../../../platform/crypto/key-reporter';
import { readKeys } from '../../../platform/crypto/keys.repository';
import { SIGNING_KEY_DAMAGED } from '../../../platform/crypto/secrets';
import type { DoctorCheck } from '../check';

export const key: DoctorCheck = {
  name: 'key',
  async run(patient, notes) {
    const sql = await patient.database();
    const keyring = patient.keyring();
    const inUse = await readKeys(sql);
    if (!inUse) return `The first start will seal with the key ${keyring.keyId}.`;
    const verdict = `The database's secrets are sealed with the key ${inUse.keyId}, which is given.`;
    const fault = keyring.faultWith(inUse);
    if (fault) notes.problem('wrong_key', fault.message, fault.cure);
    const [row] = await sql.rows<{ signingKey?: string | null }>('SELECT * FROM installation');
    if (fault || !row?.signingKey) return verdict;
    try {
      keyring.decrypt(row.signingKey);
    } catch {
      notes.problem('signing_key_damaged', SIGNING_KEY_DAMAGED.message, SIGNING_KEY_DAMAGED.cure);
    }

    const here = { name: 'this machine', keyId: keyring.keyId, oldKeyId: keyring.oldKeyId };
    const instances = [...(await runningInstances(sql)), here];
    const { state, advice } = rotationStateOf(inUse, instances);
    if (state !== 'settled')
      notes.warning('rotation_unfinished', `A rotation of the key is not finished: it is ${state}.`, advice);
    else if (instances.some(({ oldKeyId }) => oldKeyId))
      notes.warning('old_key_unused', 'Nothing is sealed with JSCHED_OLD_SECRET_KEY.', advice);
    return verdict;
  },
};
