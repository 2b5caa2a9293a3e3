import { randomBytes } from 'node:crypto';
import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EXIT, Failure } from '../../platform/commands/failure';
import { type Environment, presentValues } from '../../platform/config/settings';
import { type KeyIds, Keyring } from '../../platform/crypto/keyring';
import { dataFolderOf, readDataFolder, SECRET_FILES } from '../../platform/embedded/data-folder';
import { readKeyIds } from '../backup/key-ids.queries';
import { withExistingServer } from '../backup/private-database';

const idOf = (key: string) => new Keyring(key).keyId;

/** Writes a key file atomically, and syncs it to disk before returning. */
async function writeKey(file: string, key: string): Promise<void> {
  const draft = `${file}.${randomBytes(4).toString('hex')}.new`;
  await writeFile(draft, `${key}\n`, { mode: 0o600, flush: true });
  await rename(draft, file);
  const folder = await open(dirname(file));
  await folder.sync().finally(() => folder.close());
}

/** The key files of a data folder. A key is copied to `former-keys` before its file is replaced or removed. */
export class KeyFiles {
  private constructor(
    private readonly folder: string,
    private readonly key: string,
    private readonly oldKey: string | undefined,
    private readonly inUse: KeyIds,
  ) {}

  static async of(environment: Environment): Promise<KeyFiles> {
    const folder = dataFolderOf(environment);
    const given = presentValues(environment);
    if (!folder || given['JSCHED_SECRET_KEY'] || given['JSCHED_OLD_SECRET_KEY'])
      throw new Failure(
        'This is for the key files in JSCHED_DATA_DIR, and the stores or the keys are given by settings. See docs/operating/keys-and-tls.md.',
      );
    const { hasDatabase, supplies } = await readDataFolder(folder);
    const { JSCHED_SECRET_KEY: key, JSCHED_OLD_SECRET_KEY: oldKey } = supplies;
    if (hasDatabase && !key)
      throw new Failure(`${folder} has no ${SECRET_FILES.key}. Start the scheduler, which makes one.`, EXIT.notFound);
    const inUse = await withExistingServer(folder, environment, ({ connection }) => readKeyIds(connection));
    if (!inUse || !key) throw new Failure(`No scheduler has run on ${folder} yet.`, EXIT.notFound);
    return new KeyFiles(folder, key, oldKey, inUse);
  }

  /** Makes a new key, and turns the present key into the old key. Returns the ids of both. */
  async renew(): Promise<KeyIds> {
    await this.retire();
    await this.keep(this.key);
    await writeKey(join(this.folder, SECRET_FILES.oldKey), this.key);
    const made = randomBytes(32).toString('hex');
    await writeKey(join(this.folder, SECRET_FILES.key), made);
    return { keyId: idOf(made), oldKeyId: idOf(this.key) };
  }

  /** Takes the old key out of use. Returns the file in which it is kept, if there was one. */
  async retire(): Promise<string | null> {
    if (this.inUse.oldKeyId || this.inUse.keyId !== idOf(this.key)) {
      throw new Failure(
        `The database still needs the key ${this.inUse.oldKeyId ?? this.inUse.keyId}, so nothing was changed. ` +
          'To finish the rotation, restart the scheduler and run "jsched keys rotate".',
        EXIT.conflict,
      );
    }
    if (!this.oldKey) return null;
    const file = await this.keep(this.oldKey);
    await rm(join(this.folder, SECRET_FILES.oldKey), { force: true });
    return file;
  }

  private async keep(key: string): Promise<string> {
    const file = join(this.folder, SECRET_FILES.formerKeys, idOf(key));
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    const kept = await readFile(file, 'utf8').catch(() => key);
    if (kept.trim() !== key) throw new Failure(`${file} holds another key. Move it away first.`, EXIT.conflict);
    await writeKey(file, key);
    return file;
  }
}
