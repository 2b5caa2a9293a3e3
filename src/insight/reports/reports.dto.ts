import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { jobName, plainName, slug, time, wholeNumber } from '../../gateway/http/fields';
import { isTimeZone, PERIODS } from './aggregation/periods';

export const DIMENSIONS = [...PERIODS, 'tenant', 'job', 'controller'] as const;

export const MAX_REPORT_ROWS = 20_000;

const MOMENT = 'A day or a time in timeZone (2030-01-31, 2030-01-31T09:00), a time with its zone, or 7d or 12h ago.';
const moment = z.string().trim().max(40).optional();
const isPeriod = (name: string) => (PERIODS as readonly string[]).includes(name);

export class ReportQuery extends dtoOf(
  z.strictObject({
    since: moment.describe(`${MOMENT} By default 30d, which is today and the 29 days before.`),
    until: moment.describe(`${MOMENT} It is not included. By default now.`),
    timeZone: z
      .string()
      .trim()
      .max(64)
      .refine(isTimeZone, 'must be the name of a time zone, such as Asia/Shanghai or UTC')
      .default('UTC'),
    tenant: slug.optional().describe('For an operator, who otherwise sees all tenants together.'),
    job: z
      .string()
      .transform((name) => name.replace(/\/\s*$/, ''))
      .pipe(jobName)
      .optional()
      .describe('A job, or a folder of jobs.'),
    controller: plainName.optional(),
    groupBy: z
      .string()
      .or(z.array(z.string()))
      .transform((given) => [
        ...new Set(
          String(given)
            .toLowerCase()
            .split(/[,，\s]+/),
        ),
      ])
      .transform((names) => names.filter((name) => name && name !== 'none'))
      .pipe(z.array(z.enum(DIMENSIONS)))
      .refine((names) => names.filter(isPeriod).length <= 1, `may name only one of ${PERIODS.join(', ')}`)
      .optional()
      .describe(`Any of ${DIMENSIONS.join(', ')}, separated by commas; or none. Each report has its default.`),
    limit: wholeNumber(1, MAX_REPORT_ROWS)
      .optional()
      .describe('Rows. By default 20 for a ranking of jobs, and all otherwise.'),
    format: z
      .string()
      .toLowerCase()
      .pipe(z.enum(['json', 'csv']))
      .optional()
      .describe('json or csv. By default CSV if the Accept header asks for text/csv.'),
  }),
) {}

const rowLabels = z.object({
  period: z.string().optional().describe('When it begins, in timeZone and with its offset.'),
  tenant: z.string().optional(),
  job: z.string().optional(),
  controller: z.string().nullable().optional().describe('Null for builds that ended without one.'),
  requirement: z.string().optional().describe('What the builds ask of a controller; "any" if nothing.'),
});
export type RowLabels = z.infer<typeof rowLabels>;

const count = z.number();
const seconds = z.number().nullable();
const share = (about: string) => z.number().nullable().describe(`From 0 to 1: ${about}.`);
const approximate = z.boolean().describe('The medians and percentiles are of over 1,000 builds, and right within 1%.');
const durations = { durationMeanSeconds: seconds, durationMedianSeconds: seconds, durationP95Seconds: seconds };
const waits = { waitMeanSeconds: seconds, waitMedianSeconds: seconds, waitP95Seconds: seconds };

/** Each report's columns, in their order. */
export const FIGURES = {
  builds: z.object({
    builds: count,
    succeeded: count,
    unstable: count,
    failed: count,
    aborted: count,
    lost: count,
    expired: count,
    error: count,
    successRate: share('those that succeeded, of all that were not aborted'),
  }),
  times: z.object({ builds: count, ...durations, ...waits, approximate }),
  slowest: z.object({ builds: count, ...durations, approximate }),
  slowing: z.object({
    builds: count.describe('Only those that succeeded are compared.'),
    earlierMedianSeconds: seconds,
    laterMedianSeconds: seconds,
    slowdown: z.number().nullable().describe('The later median over the earlier.'),
    approximate,
  }),
  failing: z.object({
    builds: count,
    failures: count.describe('Builds that neither succeeded nor were aborted.'),
    failureRate: share('the failures, of all that were not aborted'),
  }),
  utilisation: z.object({
    busySlotSeconds: z.number(),
    availableSlotSeconds: z.number().describe('Of all tenants, leaving out the time that a controller was down.'),
    utilisation: share('busy over available'),
  }),
  requirements: z.object({
    builds: count,
    expired: count,
    waitTotalSeconds: z.number(),
    ...waits,
    approximate,
    waitingNow: count,
    controllers: count.nullable().describe('How many meet the requirement now.'),
    slots: count.nullable().describe('How many they have.'),
  }),
  reliability: z.object({
    attempts: count.describe('Those that ran, or were lost.'),
    reruns: count.describe('Attempts that took over from one that was lost or moved.'),
    losses: count,
    moves: count.describe("Attempts stopped at a drain's deadline."),
    warmHits: count,
    warmRate: share('the attempts that found a workspace of their job'),
    outages: count.nullable().describe('Null in a row of a tenant or a job.'),
    downSeconds: seconds,
  }),
};
export type ReportKind = keyof typeof FIGURES;
export type Figures<Name extends ReportKind> = z.infer<(typeof FIGURES)[Name]>;

const heading = z.object({
  since: time,
  until: time,
  timeZone: z.string(),
  groupBy: z.array(z.enum([...DIMENSIONS, 'requirement'])),
  complete: z.boolean().describe('False while a long history is still being counted, as after an upgrade.'),
  more: z.boolean().describe('The limit left rows out.'),
});

export interface ReportRows<Row> {
  /** Of everything that passes the filters, including rows that the limit leaves out. */
  total: Row;
  items: (RowLabels & Row)[];
}
export type Report<Row = object> = z.infer<typeof heading> & ReportRows<Row>;

const reportOf = <Shape extends z.ZodRawShape>(figures: z.ZodObject<Shape>) =>
  dtoOf(heading.extend({ total: figures, items: z.array(rowLabels.extend(figures.shape)) }));

export class BuildsReport extends reportOf(FIGURES.builds) {}
export class TimesReport extends reportOf(FIGURES.times) {}
export class SlowestReport extends reportOf(FIGURES.slowest) {}
export class SlowingReport extends reportOf(FIGURES.slowing) {}
export class FailingReport extends reportOf(FIGURES.failing) {}
export class UtilisationReport extends reportOf(FIGURES.utilisation) {}
export class RequirementsReport extends reportOf(FIGURES.requirements) {}
export class ReliabilityReport extends reportOf(FIGURES.reliability) {}
