import { z } from 'zod';
import { durationOr } from '../../gateway/http/fields';
import { etagOf, etagShown } from '../../gateway/http/precondition';
import { SIZE_UNITS as UNITS } from '../../platform/text/size-text';
import type { Space } from '../../platform/util/free-space';

// The fleet's settings for enrolment, the hook and disks: how they are given, shown and completed with defaults.

const THRESHOLD_RULE = 'must be a size such as "10GB", a share of the disk such as "15%", or 0 for none';

/** An amount of free space, such as `10GB` or `15%`. A KB is 1,024 bytes. */
const threshold = z.union([z.string(), z.number()], THRESHOLD_RULE).transform((given, context) => {
  const [, amount, unit = ''] =
    /^(\d{1,15}(?:\.\d{1,6})?)\s*(%|B|[KMGT](?:I?B)?)?$/.exec(String(given).trim().toUpperCase()) ?? [];
  if (Number(amount) === 0) return '0';
  if (unit === '%' && Number(amount) < 100) return `${Number(amount)}%`;
  if (unit && unit !== '%') return `${Number(amount)}${UNITS.find((each) => each[0] === unit[0])}`;
  context.addIssue({ code: 'custom', message: THRESHOLD_RULE });
  return z.NEVER;
});

const DEFAULT_STOP_BELOW = '2GB';

export function bytesOfThreshold(text: string, { total }: Pick<Space, 'total'>): number {
  // Without the script console, an older Jenkins tells only what is free. A share of nothing would let the disk fill up.
  if (text.endsWith('%') && total === 0) return bytesOfThreshold(DEFAULT_STOP_BELOW, { total });
  const amount = Number.parseFloat(text);
  return Math.round(
    text.endsWith('%')
      ? (total * amount) / 100
      : amount * 1024 ** Math.max(0, UNITS.indexOf(text.replace(/[\d.]/g, ''))),
  );
}

/** How many more bytes must be free for the disk to reach the threshold. */
export const diskShortfall = (disk: Space | null, text: string): number =>
  disk ? Math.max(0, bytesOfThreshold(text, disk) - disk.free) : 0;

const KEEP_EXECUTIONS_SECONDS = 30 * 86_400;
const STATED_DESCRIPTION =
  'An operator chose `keepExecutions`, so it also takes executions whose artifacts are in no store.';

export const fleetSettingsInput = z.strictObject({
  requireApproval: z
    .boolean()
    .optional()
    .describe('A controller that enrols gets no builds until it is approved. Left out, it stays as it is.'),
  loadHook: z
    .boolean()
    .optional()
    .describe('False forbids loading the hook into any controller. Left out, it stays as it is.'),
  cleanBelow: threshold.default('10GB').describe('With less free, the least recently used workspaces are removed.'),
  stopBelow: threshold.default(DEFAULT_STOP_BELOW).describe('With less free, a controller gets no builds.'),
  keepWorkspaces: durationOr('never')
    .default(14 * 86_400)
    .describe('A workspace that is idle for longer is removed.'),
  keepExecutions: durationOr('never')
    .optional()
    .describe(
      'Older executions are removed, with their artifacts. Left out, it is 30 days, and spares those whose artifacts are in no store.',
    ),
  keepExecutionsStated: z
    .boolean()
    .optional()
    .describe('Without true, 30 days count as left out, as a client may send back what it read.'),
  etag: z.string().optional().describe('Ignored, so that what was read can be sent back.'),
});

const age = z.union([z.number(), z.literal('never')]);
const fleetSettings = z.object({
  requireApproval: z.boolean(),
  loadHook: z.boolean(),
  cleanBelow: z.string(),
  stopBelow: z.string(),
  keepWorkspaces: age,
  keepExecutions: age,
  keepExecutionsStated: z.boolean().describe(STATED_DESCRIPTION),
});
export const fleetSettingsShown = fleetSettings.extend({ etag: etagShown });

/** Ages are in seconds. */
export type FleetSettings = z.infer<typeof fleetSettings>;
export type FleetSettingsInput = z.output<typeof fleetSettingsInput>;

/** What saving `input` makes of the settings. */
export function fleetSettingsAfter(input: FleetSettingsInput, before?: FleetSettings): FleetSettings {
  const { cleanBelow, stopBelow, keepWorkspaces, keepExecutions = KEEP_EXECUTIONS_SECONDS } = input;
  const isDefault = !input.keepExecutionsStated && keepExecutions === KEEP_EXECUTIONS_SECONDS;
  return {
    requireApproval: input.requireApproval ?? before?.requireApproval ?? false,
    loadHook: input.loadHook ?? before?.loadHook ?? true,
    cleanBelow,
    stopBelow,
    keepWorkspaces,
    keepExecutions,
    keepExecutionsStated: input.keepExecutions !== undefined && !isDefault,
  };
}

const DEFAULTS = fleetSettingsInput.parse({});

/** Stored settings without `keepExecutionsStated` hold the default age whether or not anyone chose it. */
export const withFleetDefaults = (stored?: Partial<FleetSettings>): FleetSettings =>
  fleetSettingsAfter({ ...DEFAULTS, ...stored });

export const withEtag = (settings: FleetSettings) => ({ ...settings, etag: etagOf(settings) });
