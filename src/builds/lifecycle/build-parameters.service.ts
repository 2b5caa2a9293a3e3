import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { hideUrlPasswords, urlPasswords } from '../../jenkins/job-xml/config-secrets';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { defaultsOf, isSecret, isUntyped, type ParameterValues } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import type { Transaction } from '../../platform/database/transaction';
import { HIDDEN } from '../../platform/text/hidden';
import { MB, sizeOf } from '../../platform/util/sizes';
import { sizeOfBuild } from './build-size';
import type { Build } from './build.entity';
import { BuildsRepository } from './builds.repository';

/** The columns of `builds` that hold its parameters. */
export type ParameterColumns = Pick<Build, 'parameters' | 'secretParameters' | 'defaults'>;

/** As `builds.parameters` holds them: stars for a password, and null for a value that may turn out to be one. */
type PlainValues = Record<string, ParameterValues[string] | null>;

const plainValuesOf = ({ parameters }: ParameterColumns) => JSON.parse(parameters) as PlainValues;

/** The names of the values that were sent as passwords. They stay so, whatever a later Jenkinsfile declares. */
export const passwordNames = (build: ParameterColumns): string[] =>
  Object.entries(plainValuesOf(build)).flatMap(([name, value]) => (value === HIDDEN ? name : []));

export const recordedDefaults = ({ defaults }: ParameterColumns): ParameterValues =>
  JSON.parse(defaults ?? '{}') as ParameterValues;

/** What the build has for the parameters that its caller left out. */
export function defaultsUsed(build: ParameterColumns, version: JobVersion): ParameterValues {
  const given = plainValuesOf(build);
  const all = Object.entries({ ...defaultsOf(version), ...recordedDefaults(build) });
  return Object.fromEntries(all.filter(([name]) => !Object.hasOwn(given, name)));
}

/** All the values that the build runs with, with secrets hidden. */
export function showParameterValues(build: ParameterColumns, version: JobVersion): ParameterValues {
  const defaults = Object.entries(defaultsUsed(build, version)).map(
    ([name, value]) => [name, typeof value === 'string' ? hideUrlPasswords(value) : value] as const,
  );
  // A Jenkinsfile may have shown only since then that a parameter is a password.
  const all = [...defaults, ...Object.entries(plainValuesOf(build))];
  return Object.fromEntries(all.map(([name, value]) => [name, isSecret(version, name) ? HIDDEN : (value ?? HIDDEN)]));
}

/**
 * Splits a caller's values into the plain and the encrypted column. The names in `passwords` stay secret whatever the
 * version says.
 */
export async function encryptParameters(
  values: ParameterValues,
  version: JobVersion,
  encrypt: (text: string) => Promise<string>,
  passwords: string[] = [],
): Promise<Omit<ParameterColumns, 'defaults'>> {
  const [plain, secret] = [new Map<string, PlainValues[string]>(), new Map<string, ParameterValues[string]>()];
  for (const [name, value] of Object.entries(values)) {
    const password = passwords.includes(name) || isSecret(version, name);
    const hidden = password || isUntyped(version, name, value);
    plain.set(name, password ? HIDDEN : hidden ? null : value);
    if (hidden) secret.set(name, value);
  }
  return {
    parameters: JSON.stringify(Object.fromEntries(plain)),
    secretParameters: secret.size > 0 ? await encrypt(JSON.stringify(Object.fromEntries(secret))) : null,
  };
}

/** The limit on the values that are recorded from a run. A script may make them as large as it likes. */
const MAX_RECORDED_BYTES = MB;

/** Leaves out whole entries that are past the limit, as a value that is cut short would be a wrong value. */
function withinLimit<Entry>(entries: Entry[]): Entry[] {
  let room = MAX_RECORDED_BYTES;
  return entries.filter((entry) => {
    const size = sizeOf(entry);
    if (size > room) return false;
    room -= size;
    return true;
  });
}

/** Reads builds' parameter values, secret ones included, and records those that only a run shows. */
@Injectable()
export class BuildParametersService {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly versions: JobVersionsService,
    private readonly secrets: Secrets,
  ) {}

  /** What the caller sent, with the secret values in the clear. */
  submittedValues(build: ParameterColumns): ParameterValues {
    return { ...plainValuesOf(build), ...this.secretsOf(build) } as ParameterValues;
  }

  /** The names of the values that are hidden only because their type is not known yet. */
  untypedNames(build: ParameterColumns, version: JobVersion): string[] {
    const hidden = Object.entries(plainValuesOf(build)).filter(([, value]) => value === null);
    return hidden.map(([name]) => name).filter((name) => isUntyped(version, name));
  }

  /** What the build's log must not show of its values. A rebuild's default may be one that the job no longer has. */
  valuesToMask(build: ParameterColumns, version: JobVersion): string[] {
    const names = [...passwordNames(build), ...this.untypedNames(build, version)];
    const sent = Object.entries(this.submittedValues(build)).filter(
      ([name]) => names.includes(name) || isSecret(version, name),
    );
    const inUrls = Object.values(recordedDefaults(build)).flatMap((value) => urlPasswords(String(value)));
    return [...sent.map(([, value]) => String(value)), ...inUrls];
  }

  /** The secrets in the job itself, which a build's log must not show either. */
  async secretsInJob({ id, jobId, facts, policy }: JobVersion): Promise<string[]> {
    if (!facts.hasSecrets && policy.secretParameters.length === 0) return [];
    const tenant = await this.versions.tenantOf(jobId);
    return jobXmlThreads.run(tenant, 'secretsOf', await this.versions.configXml(id), policy.secretParameters);
  }

  /**
   * Records the values that a run had for the parameters that the caller left out, and applies the types that `version`
   * has learnt since the submission: a value that has turned out to be a password is encrypted, and any other is shown.
   */
  async recordRunValues(
    tx: Transaction,
    id: number,
    version: JobVersion,
    ranWith: ParameterValues = {},
  ): Promise<void> {
    const locked = await this.builds.lock(tx, id);
    if (locked) tx.countBytes(locked.tenant, locked.size + sizeOf(ranWith));
    const build = await this.builds.sizedColumnsOf(tx, id);
    if (!build) return;
    const plain = plainValuesOf(build);
    const passwords = passwordNames(build);
    const columns = await encryptParameters(
      this.submittedValues(build),
      version,
      (text) => this.secrets.encrypt(tx, text),
      passwords,
    );
    const seen = Object.entries(ranWith).filter(([name]) => !Object.hasOwn(plain, name) && !isSecret(version, name));
    const defaults = { ...recordedDefaults(build), ...Object.fromEntries(withinLimit(seen)) };
    const changes = {
      ...(columns.parameters !== build.parameters && columns),
      ...(!isDeepStrictEqual(defaults, recordedDefaults(build)) && { defaults: JSON.stringify(defaults) }),
    };
    if (Object.keys(changes).length > 0)
      await this.builds.updateLocked(tx, id, { ...changes, size: sizeOfBuild({ ...build, ...changes }, version) });
  }

  private secretsOf({ secretParameters }: ParameterColumns): ParameterValues {
    return JSON.parse(secretParameters ? this.secrets.decrypt(secretParameters) : '{}') as ParameterValues;
  }
}
