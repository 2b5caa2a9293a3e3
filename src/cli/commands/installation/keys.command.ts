import { Command } from 'nest-commander';
import type { KeysDto } from '../../../operations/key-rotation/keys.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { pollingRounds, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { Output } from '../../terminal/output';
import { fieldsText, tableText } from '../../terminal/table';
import { localTime } from '../../terminal/text';

const GOES_ON = 'The rotation goes on; "jsched keys get" shows how far it is.';
const FILES_NOTE =
  'It takes the settings of "jsched serve", and no token. Every earlier key stays in former-keys there.';

const keyFiles = async () => (await import('../../../operations/key-rotation/key-files.js')).KeyFiles.of(process.env);

@Command({ name: 'keys', description: 'Change JSCHED_SECRET_KEY while the scheduler runs' })
export class KeysCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('get', 'Show which key is in use, which each instance has, and what to do next', { examples: ['keys get'] })
  async get(): Promise<void> {
    this.show(await this.api.get<KeysDto>('/keys'));
  }

  @Verb('rotate', 'Seal everything with the new key, and wait until the old one may go', {
    flags: waitFlags('the rotation'),
    notes:
      'First restart each instance with the new key as JSCHED_SECRET_KEY and the old one as JSCHED_OLD_SECRET_KEY,\nor after "jsched keys new".',
    examples: ['keys rotate'],
  })
  async rotate(options: WaitOptions): Promise<void> {
    await this.api.post('/keys/rotate', { retryFor: options.retryFor });
    for await (const retryFor of pollingRounds(this.output, options, GOES_ON)) {
      const keys = await this.api.get<KeysDto>('/keys', { retryFor });
      if (!keys.oldKeyId) return this.show(keys);
      if (keys.at) this.output.progress(`${keys.resealed} values are sealed again; now at ${keys.at}.`);
    }
    throw new Failure(`The time is up. ${GOES_ON}`, EXIT.timedOut);
  }

  @Verb('new', 'Make a new key in JSCHED_DATA_DIR, and keep the present one as the old key', {
    notes: FILES_NOTE,
    examples: ['keys new'],
  })
  async renew(): Promise<void> {
    const ids = await (await keyFiles()).renew();
    this.output.done(ids, `The new key is ${ids.keyId}. Restart the scheduler, and run "jsched keys rotate".`);
  }

  @Verb('retire', 'Take the old key in JSCHED_DATA_DIR out of use, once nothing is sealed with it', {
    notes: FILES_NOTE,
    examples: ['keys retire'],
  })
  async retire(): Promise<void> {
    const file = await (await keyFiles()).retire();
    const kept = `The old key is in ${file}. Keep it for as long as you keep backups from before the rotation.`;
    this.output.done({ file }, file ? kept : 'There is no old key.');
  }

  private show(keys: KeysDto): void {
    const fields = fieldsText({
      State: keys.state,
      Key: keys.keyId,
      'Old key': keys.oldKeyId,
      Rotated: localTime(keys.rotatedAt),
      'Sealed again': keys.rotatedAt && keys.resealed,
      Damaged: keys.damaged > 0 ? `${keys.damaged}, which no key opens; the leader's log names them` : null,
      At: keys.at,
    });
    const instances = tableText(keys.instances, {
      INSTANCE: ({ name }) => name,
      KEY: ({ keyId }) => keyId,
      'OLD KEY': ({ oldKeyId }) => oldKeyId,
    });
    this.output.result(keys, fields, instances, keys.advice);
  }
}
