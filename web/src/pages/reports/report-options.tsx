import { TextInput } from '@mantine/core';
import type { ReportQuery } from '../../api/reports';
import { useSession } from '../../api/session';
import { oneOf, setFilters, useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { ChoiceFilter } from '../../ui/filters';
import { ControllerFilter } from '../build/builds-page';
import { JobFilter } from '../jobs/job-filter';
import { useWords } from './words';

const STEPS = ['hour', 'day', 'week', 'month'] as const;
const OWNERS = ['job', 'controller', 'tenant'] as const;
const USUAL_RANGE = '30d';
const DAY_MS = 86_400_000;

export type Step = (typeof STEPS)[number];

export interface ReportOptions {
  filter: ReportQuery;
  step: Step;
  usualStep: Step;
  compare: (typeof OWNERS)[number];
}

/** A report's `until` is not included, and a reader's last day is. */
function dayAfter(day?: string): string | undefined {
  const next = new Date(Date.parse(day ?? '') + DAY_MS);
  return Number.isNaN(next.getTime()) ? undefined : next.toISOString().slice(0, 10);
}

/** The report's options, as the URL gives them. */
export function useReportOptions(): ReportOptions {
  const { range = USUAL_RANGE, from, through, step, compare, job, controller } = useFilters();
  const window = range === 'custom' ? { since: from, until: dayAfter(through) } : { since: range };
  const days =
    range === 'custom'
      ? ((Date.parse(through ?? '') || Date.now()) - Date.parse(from ?? '')) / DAY_MS
      : range.endsWith('h')
        ? 1
        : parseInt(range);
  const usualStep = days <= 2 ? 'hour' : days > 100 ? 'week' : 'day';
  return {
    filter: { ...window, job, controller },
    usualStep,
    step: oneOf(STEPS, step) ?? usualStep,
    compare: oneOf(OWNERS, compare) ?? 'job',
  };
}

function DayFilter({ name, label }: { name: string; label: string }) {
  // While a year is typed, the field holds the years 2, 20 and 202.
  return (
    <TextInput
      type="date"
      label={label}
      defaultValue={useFilters()[name]}
      onChange={({ target: { value } }) => !value.startsWith('0') && setFilters({ [name]: value }, { replace: true })}
    />
  );
}

export function ReportFilters({ overTime }: { overTime: boolean }) {
  const t = useWords();
  const ranges = [7, 30, 90, 365].map((count) => [`${count}d`, t.lastDays({ count })] as const);
  const { usualStep } = useReportOptions();
  return (
    <div className="filters">
      <ChoiceFilter
        name="range"
        label={t.range}
        usual={USUAL_RANGE}
        choices={[['24h', t.lastHours], ...ranges, ['custom', t.custom]]}
      />
      {useFilters().range === 'custom' && (
        <>
          <DayFilter name="from" label={t.from} />
          <DayFilter name="through" label={t.through} />
        </>
      )}
      {overTime && (
        <ChoiceFilter name="step" label={t.step} usual={usualStep} choices={STEPS.map((step) => [step, t[step]])} />
      )}
      <JobFilter label={t.jobOrFolder} />
      <ControllerFilter />
    </div>
  );
}

export function CompareFilter() {
  const [t, c, { seesAll }] = [useWords(), useCommon(), useSession()];
  const owners = OWNERS.filter((owner) => seesAll || owner !== 'tenant');
  return (
    <ChoiceFilter
      small
      name="compare"
      label={t.breakdown}
      usual="job"
      choices={owners.map((owner) => [owner, c[owner]])}
    />
  );
}
