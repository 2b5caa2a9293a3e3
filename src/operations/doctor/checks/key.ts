import { runningInstances } from '../../../platform/crypto/keys.repository';
import { SIGNING_KEY_DAMAGED } from '../../../platform/crypto/secrets';
import { readKeys } from '../../../platform/database/installation.repository';
import { rotationStateOf } from '../../key-rotation/rotation-state';
import type { DoctorCheck } from '../check';

/** Whether the given secret key is the database's, and whether a rotation is unfinished. */
export const key: DoctorCheck = {
  name: 'key',
  async run(context, report) {
    const sql = await context.database();
    const keyring = context.keyring();
    const inUse = await readKeys(sql);
    if (!inUse) return `The first start will seal with the key ${keyring.keyId}.`;
    const verdict = `The database's secrets are sealed with the key ${inUse.keyId}, which is given.`;
    const fault = keyring.faultWith(inUse);
    if (fault) report.problem('wrong_key', fault.message, fault.cure);
    const [row] = await sql.rows<{ signingKey?: string | null }>('SELECT * FROM installation');
    if (fault || !row?.signingKey) return verdict;
    try {
      keyring.decrypt(row.signingKey);
    } catch {
      report.problem('signing_key_damaged', SIGNING_KEY_DAMAGED.message, SIGNING_KEY_DAMAGED.cure);
    }

    const here = { name: 'this machine', keyId: keyring.keyId, oldKeyId: keyring.oldKeyId };
    const instances = [...(await runningInstances(sql)), here];
    const { state, advice } = rotationStateOf(inUse, instances);
    if (state !== 'settled')
      report.warning('rotation_unfinished', `A rotation of the key is not finished: it is ${state}.`, advice);
    else if (instances.some(({ oldKeyId }) => oldKeyId))
      report.warning('old_key_unused', 'Nothing is sealed with JSCHED_OLD_SECRET_KEY.', advice);
    return verdict;
  },
};
