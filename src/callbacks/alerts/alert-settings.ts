import { z } from 'zod';
import {
  type Environment,
  parsedBy,
  parseSettings,
  presentValues,
  StartError,
  whole,
} from '../../platform/config/settings';
import { DAY_MS } from '../../platform/database/clock';
import { WEBHOOK_SECRET_PATTERN, WEBHOOK_SECRET_RULE } from '../webhooks/standard-webhooks';
import { parseSmtpUrl } from './channels/email';

const ADDRESS = /^[\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d]([a-z\d.-]*[a-z\d])?$/i;

function isHttpUrl(text: string): boolean {
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return !username && !password;
}

const url = z.string().refine(isHttpUrl, 'must be an http or https URL without a user name or a password').optional();

const smtpUrl = parsedBy(
  parseSmtpUrl,
  'must look like smtp://user:password@host:587 or smtps://host, with the password percent-encoded',
);

const schema = z.object({
  JSCHED_ALERT_SMTP_URL: smtpUrl.optional(),
  JSCHED_ALERT_EMAIL_FROM: z.string().regex(ADDRESS, 'must be one address, such as jsched@example.com').optional(),
  JSCHED_ALERT_EMAIL_TO: z
    .string()
    .transform((text) => text.split(',').flatMap((part) => part.trim() || []))
    .refine((all) => all.length > 0 && all.every((one) => ADDRESS.test(one)), 'must be addresses separated by commas')
    .optional(),
  JSCHED_ALERT_WEBHOOK_URL: url,
  JSCHED_ALERT_WEBHOOK_SECRET: z.string().regex(WEBHOOK_SECRET_PATTERN, WEBHOOK_SECRET_RULE).optional(),
  JSCHED_ALERT_SLACK_URL: url,
  JSCHED_ALERT_DINGTALK_URL: url,
  JSCHED_ALERT_DINGTALK_SECRET: z
    .string()
    .regex(/^SEC\S+$/, "must be the robot's secret, which begins with SEC")
    .optional(),
  JSCHED_ALERT_WECOM_URL: url,
  JSCHED_ALERT_FEISHU_URL: url,
  JSCHED_ALERT_FEISHU_SECRET: z.string().optional(),
  JSCHED_ALERT_NO_FIT_AFTER_MS: whole(0, DAY_MS, 30_000),
  JSCHED_ALERT_BACKLOG_BUILDS: whole(1, 10_000, 100),
  JSCHED_ALERT_BACKLOG_AFTER_MS: whole(0, 7 * DAY_MS, 900_000),
  JSCHED_ALERT_WEBHOOK_AFTER_MS: whole(0, DAY_MS, 120_000),
  JSCHED_ALERT_STORE_AFTER_MS: whole(0, DAY_MS, 5000),
});

export const ALERT_SETTINGS = Object.keys(schema.shape);

type Name = keyof typeof schema.shape;

/** Settings that are of no use without others. */
const NEEDS: Partial<Record<Name, Name[]>> = {
  JSCHED_ALERT_SMTP_URL: ['JSCHED_ALERT_EMAIL_FROM', 'JSCHED_ALERT_EMAIL_TO'],
  JSCHED_ALERT_EMAIL_FROM: ['JSCHED_ALERT_SMTP_URL'],
  JSCHED_ALERT_EMAIL_TO: ['JSCHED_ALERT_SMTP_URL'],
  JSCHED_ALERT_WEBHOOK_URL: ['JSCHED_ALERT_WEBHOOK_SECRET'],
  JSCHED_ALERT_WEBHOOK_SECRET: ['JSCHED_ALERT_WEBHOOK_URL'],
  JSCHED_ALERT_DINGTALK_SECRET: ['JSCHED_ALERT_DINGTALK_URL'],
  JSCHED_ALERT_FEISHU_SECRET: ['JSCHED_ALERT_FEISHU_URL'],
};

/** A misspelt name stops the start too, or it would be noticed only when an alert failed to arrive. */
function faultsAmong(given: string[]): string[] {
  return given.flatMap((name) => {
    if (!Object.hasOwn(schema.shape, name)) return [`${name} is not a setting; docs/operating/alerts.md lists them`];
    const missing = NEEDS[name as Name]?.filter((other) => !given.includes(other)) ?? [];
    return missing.map((other) => `${other} is not set, and ${name} needs it`);
  });
}

/** The JSCHED_ALERT_* settings. Any of them may be a secret, so no error repeats a value. */
export class AlertSettings {
  readonly env: z.output<typeof schema>;

  constructor(environment: Environment) {
    this.env = parseSettings(schema, environment);
    const faults = faultsAmong(
      Object.keys(presentValues(environment)).filter((name) => name.startsWith('JSCHED_ALERT_')),
    );
    if (faults.length > 0) throw new StartError(faults.join('\n'));
  }
}
