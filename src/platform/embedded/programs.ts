import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { StartError } from '../config/settings';

/** Debian keeps `mariadbd` in sbin, which is off a normal user's PATH. */
const USUAL_FOLDERS = [...(process.env['PATH'] ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin'];

const INSTALL_LINES = {
  'apt-get': 'sudo apt-get install mariadb-server redis-server',
  brew: 'brew install mariadb redis',
  dnf: 'sudo dnf install mariadb-server redis',
  zypper: 'sudo zypper install mariadb redis',
  pacman: 'sudo pacman -S mariadb redis',
  apk: 'sudo apk add mariadb mariadb-client redis',
};

export class ProgramsMissing extends StartError {
  constructor(
    readonly finding: string,
    readonly cure: string,
  ) {
    super(`${finding} ${cure}`);
  }
}

/** The paths of the programs, or an error that names all the missing ones and how to get them on this machine. */
export function findPrograms<Name extends string>(names: Name[], folders = USUAL_FOLDERS): Record<Name, string> {
  const pathOf = (name: string) =>
    folders
      .filter(Boolean)
      .map((folder) => resolve(folder, name))
      .find((path) => existsSync(path));
  const missing = names.filter((name) => !pathOf(name));
  if (missing.length === 0)
    return Object.fromEntries(names.map((name) => [name, pathOf(name)])) as Record<Name, string>;
  const line = Object.entries(INSTALL_LINES).find(([manager]) => pathOf(manager))?.[1];
  throw new ProgramsMissing(
    `Without DATABASE_URL and REDIS_URL, jsched runs a private MariaDB and Redis, but ${missing.join(', ')} can't be found.`,
    `Set those two, or install MariaDB and Redis${line ? `:\n\n  ${line}` : '.'}`,
  );
}
