import ipaddr from 'ipaddr.js';
import { IANAZone } from 'luxon';
import { z } from 'zod';
import { hostInUrl, reachableHost } from '../network/hosts';
import { ALWAYS_DIRECT, parseHostPatterns, parseProxyUrl, type ProxyRules } from '../network/proxy-rules';
import { artifactDirOf, refusesArtifactStore } from './artifact-settings';
import { parseDatabaseUrl, parseRedisUrl } from './store-urls';
import { UrlFault } from './tls';

/** Something that stops the process from starting, in words for the operator. Printed without a stack. */
export class StartError extends Error {}

export const whole = (least: number, most: number, fallback: number) => {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.coerce.number({ error }).int({ error }).min(least, { error }).max(most, { error }).default(fallback);
};

/** Not 0, which some would mean as "for ever" and others as "not at all". */
const DAYS = 'must be a whole number of days from 1 to 10000, or be left out to keep them for ever';
const days = z.coerce.number(DAYS).int(DAYS).min(1, DAYS).max(10_000, DAYS).optional();

export const parsedBy = <T>(parse: (text: string) => T, form: string) =>
  z.string({ error: `is not set; ${form}` }).transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      // The value may hold a password, so it is never repeated.
      context.addIssue({ code: 'custom', message: error instanceof UrlFault ? error.message : form });
      return z.NEVER;
    }
  });

const ranges = parsedBy(
  (text) =>
    text
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean)
      .map((part) => ipaddr.parseCIDR(part.includes('/') ? part : `${part}/${part.includes(':') ? 128 : 32}`)),
  'must be address ranges separated by commas, such as 10.0.0.0/8,127.0.0.1/32',
).default([]);

const secret = (least: number) => {
  const error = `must be set to ${least} or more characters; make one with: openssl rand -hex 32`;
  return z.string({ error }).min(least, { error });
};

const matching = (pattern: RegExp, error: string) => z.string().regex(pattern, { error }).optional();

function endpointIn(text: string): string {
  const { protocol, username, password, search, hash, href } = new URL(text);
  if (!/^https?:$/.test(protocol) || username || password || search || hash) throw new Error('not an endpoint');
  return href.replace(/\/+$/, '');
}

const proxy = parsedBy(
  parseProxyUrl,
  'must look like http://proxy.example.com:3128, with any user:password@ percent-encoded',
).optional();

export const settingsSchema = z.object({
  DATABASE_URL: parsedBy(parseDatabaseUrl, 'must look like mysql://user:password@host:3306/database'),
  REDIS_URL: parsedBy(
    parseRedisUrl,
    'must look like redis://host:6379 or redis+sentinel://host:26379,host:26379/master',
  ),
  HOST: z.string().default('127.0.0.1'),
  PORT: whole(0, 65_535, 3000),
  JSCHED_ADMIN_TOKEN: secret(8).regex(/^[!-~]+$/, { error: 'must be ASCII without spaces, to fit in a header' }),
  JSCHED_SECRET_KEY: secret(32),
  JSCHED_OLD_SECRET_KEY: z
    .string()
    .min(32, 'must be the former JSCHED_SECRET_KEY, of 32 or more characters')
    .optional(),
  JSCHED_PUBLIC_URL: z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).optional(),
  JSCHED_TIME_ZONE: z
    .string()
    .refine((name) => IANAZone.isValidZone(name), 'must be a time zone, such as Asia/Shanghai')
    .default('UTC'),
  JSCHED_CALLBACK_ALLOW: ranges,
  JSCHED_CALLBACK_PROXY_NAMES: z.string().transform(parseHostPatterns).default([]),
  HTTPS_PROXY: proxy,
  https_proxy: proxy,
  HTTP_PROXY: proxy,
  http_proxy: proxy,
  NO_PROXY: z.string().optional(),
  no_proxy: z.string().optional(),
  JSCHED_TRUST_PROXY: ranges,
  JSCHED_RATE_LIMIT: whole(0, 1_000_000, 1000),
  JSCHED_SHUTDOWN_DELAY_MS: whole(0, 600_000, 500),
  JSCHED_SHUTDOWN_GRACE_MS: whole(100, 3_600_000, 15_000),
  JSCHED_QUEUE_THRESHOLD: whole(1, 100_000, 1000),
  JSCHED_DOWN_AFTER_MS: whole(1000, 3_600_000, 15_000),
  JSCHED_TRIGGER_GRACE_MS: whole(1000, 3_600_000, 30_000),
  JSCHED_STOP_GRACE_MS: whole(100, 3_600_000, 30_000),
  JSCHED_LABEL_WAIT_MS: whole(100, 86_400_000, 300_000),
  JSCHED_GIVE_UP_AFTER_MS: whole(100, 3_600_000, 60_000),
  JSCHED_KEEP_OUT_MS: whole(100, 3_600_000, 60_000),
  JSCHED_WORKSPACE_CHECK_MS: whole(50, 86_400_000, 10_000),
  JSCHED_SIGN_OF_LIFE_MS: whole(100, 3_600_000, 15_000),
  JSCHED_SURVEY_MS: whole(50, 86_400_000, 60_000),
  JSCHED_RESTART_TIMEOUT_MS: whole(1000, 86_400_000, 900_000),
  JSCHED_WEBHOOK_RETRY_MS: whole(1, 600_000, 1000),
  JSCHED_LOG_LIMIT_BYTES: whole(1024 * 1024, 1024 ** 3, 64 * 1024 * 1024),
  JSCHED_FILE_LIMIT_BYTES: whole(1024, 1024 ** 3, 128 * 1024 * 1024),
  JSCHED_KEEP_BUILDS_DAYS: days,
  JSCHED_KEEP_LOGS_DAYS: days,
  JSCHED_KEEP_DELIVERIES_DAYS: days,
  JSCHED_KEEP_AUDIT_DAYS: days,
  JSCHED_ARTIFACT_DIR: z.string().optional(),
  JSCHED_ARTIFACT_DEFAULT_DIR: z.string().optional(),
  JSCHED_ARTIFACT_RESERVE_BYTES: whole(0, 1024 ** 5, 0)
    .unwrap()
    .optional(),
  JSCHED_ARTIFACT_S3_ENDPOINT: parsedBy(
    endpointIn,
    'must look like https://s3.example.com, without a user name, a password or a query',
  ).optional(),
  JSCHED_ARTIFACT_S3_REGION: matching(/^[a-z\d]+(-[a-z\d]+)*$/i, 'must be a region, such as eu-west-1'),
  JSCHED_ARTIFACT_S3_BUCKET: matching(
    /^[a-z\d][\w.-]{1,61}[a-z\d]$/i,
    "must be a bucket's name alone: 3 to 63 letters, digits, dots and hyphens",
  ),
  JSCHED_ARTIFACT_S3_PREFIX: matching(
    /^(?=.{1,512}$)\/?(\w[\w.-]*\/)*(\w[\w.-]*)?$/,
    'must look like builds/artifacts, in at most 512 ASCII characters',
  ),
  JSCHED_ARTIFACT_S3_CREDENTIALS: z.enum(['keys', 'aws'], { error: 'must be keys or aws' }).optional(),
  JSCHED_ARTIFACT_S3_ACCESS_KEY: matching(/^[!-~]+$/, 'must be ASCII without spaces'),
  JSCHED_ARTIFACT_S3_SECRET_KEY: z.string().optional(),
  JSCHED_ARTIFACT_S3_PATH_STYLE: z.stringbool({ error: 'must be true or false' }).optional(),
  JSCHED_ARTIFACT_LIMIT_BYTES: whole(1, 1024 ** 4, 2 * 1024 ** 3),
  JSCHED_ARTIFACT_LIMIT_FILES: whole(1, 10_000, 1000),
  JSCHED_ARTIFACT_PARALLEL: whole(1, 32, 4),
  JSCHED_ARTIFACT_RETRY_MS: whole(1, 600_000, 1000),
  JSCHED_ARTIFACT_GIVE_UP_MS: whole(100, 30 * 86_400_000, 86_400_000),
  JSCHED_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent'], { error: 'must be debug, info, warn, error or silent' }))
    .default('info'),
});

export type Environment = Record<string, string | undefined>;

/** Trims values and drops empty ones, so that `PORT=` means "not set". */
export function presentValues(environment: Environment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

/** Validates settings against a schema, and names every bad one. */
export function parseSettings<T>(shape: z.ZodType<T>, environment: Environment): T {
  const result = shape.safeParse(presentValues(environment));
  if (result.success) return result.data;
  throw new StartError(result.error.issues.map((issue) => `${issue.path.join('.')} ${issue.message}`).join('\n'));
}

const S3 = 'JSCHED_ARTIFACT_S3_';
const S3_PLACE = [`${S3}ENDPOINT`, `${S3}BUCKET`];
/** Missing keys are a fault, and no reason to look for credentials elsewhere. */
const S3_KEYS = [`${S3}ACCESS_KEY`, `${S3}SECRET_KEY`];

/** A misspelt name stops the start too, or it would be found out only by the artifact that was never copied. */
function checkArtifactStore(environment: Environment): void {
  const values = presentValues(environment);
  const given = Object.keys(values).filter((name) => name.startsWith('JSCHED_ARTIFACT_'));
  const unknown = given.filter((name) => !Object.hasOwn(settingsSchema.shape, name));
  const faults = unknown.map((name) => `${name} is not a setting; docs/operating/artifact-store.md lists them`);
  const ofS3 = given.find((name) => name.startsWith(S3) && !unknown.includes(name));
  if (ofS3 && given.includes('JSCHED_ARTIFACT_DIR')) {
    faults.push(`JSCHED_ARTIFACT_DIR and ${ofS3} are both set; choose one artifact store`);
  } else if (ofS3) {
    const fromAws = values[`${S3}CREDENTIALS`] === 'aws';
    const unused = fromAws ? S3_KEYS.filter((name) => given.includes(name)) : [];
    faults.push(...unused.map((name) => `${name} is set beside ${S3}CREDENTIALS=aws; choose one`));
    const missing = [...S3_PLACE, ...(fromAws ? [] : S3_KEYS)].filter((name) => !given.includes(name));
    faults.push(...missing.map((name) => `${name} is not set, and an S3 store needs it`));
  }
  if (faults.length > 0) throw new StartError(faults.join('\n'));
}

/** Longer than a balancer takes to notice by default: HAProxy needs 6 s. */
const DELAY_BEHIND_PROXY_MS = 10_000;

export class Settings {
  readonly env: z.output<typeof settingsSchema>;
  /** JSCHED_ARTIFACT_DIR is `none`. */
  readonly refusesArtifactStore: boolean;
  private readonly publicHost: string;

  constructor(
    readonly environment: Environment,
    /** The controllers and the history are simulated. */
    readonly demo = false,
  ) {
    this.env = parseSettings(settingsSchema, environment);
    checkArtifactStore(environment);
    const given = presentValues(environment);
    this.env.JSCHED_ARTIFACT_DIR = artifactDirOf(given);
    this.refusesArtifactStore = refusesArtifactStore(given);
    this.publicHost = reachableHost(this.env.HOST);
    if (!given['JSCHED_SHUTDOWN_DELAY_MS'] && this.env.JSCHED_TRUST_PROXY.length > 0)
      this.env.JSCHED_SHUTDOWN_DELAY_MS = DELAY_BEHIND_PROXY_MS;
  }

  /** Checks all that is set, before anything is started to supply what isn't. */
  static checkPresent(environment: Environment): void {
    parseSettings(settingsSchema.partial(), environment);
    checkArtifactStore(environment);
  }

  /** Where callers reach the API. */
  get publicUrl(): string {
    return this.env.JSCHED_PUBLIC_URL?.replace(/\/+$/, '') ?? `http://${hostInUrl(this.publicHost)}:${this.env.PORT}`;
  }

  /** As in curl, a name in lower case wins. */
  get proxyRules(): ProxyRules {
    const { env } = this;
    return {
      https: env.https_proxy ?? env.HTTPS_PROXY,
      http: env.http_proxy ?? env.HTTP_PROXY,
      direct: parseHostPatterns(`${ALWAYS_DIRECT},${env.no_proxy ?? env.NO_PROXY ?? ''}`),
    };
  }

  get listenUrl(): string {
    const { HOST, PORT } = this.env;
    return `http://${hostInUrl(HOST)}:${PORT}`;
  }
}
