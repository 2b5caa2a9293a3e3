import type { TriggersDto } from '../../../intake/triggers/triggers.dto';
import { fieldsText, tableText } from '../../terminal/table';
import { localTime } from '../../terminal/text';

/* How a job's triggers are printed. */

const STATES = { on: '', off: '; its triggers are off', missing: '; there is no such job' };

const linkText = ({ job, threshold, state }: TriggersDto['upstream'][number]) =>
  `${job}, on ${threshold}${threshold === 'SUCCESS' ? '' : ' or better'}${STATES[state]}`;

export function triggerBlocks(triggers: TriggersDto): (string | false)[] {
  const { job, on, timers, timeZone, nextTicks, pushUrl, repositories, upstream, downstream, problems } = triggers;
  const rows = [
    ...timers.flatMap((spec) => spec.split('\n').flatMap((line) => (line.trim() ? [['timer', line.trim()]] : []))),
    ...repositories.map(({ url, branches }) => ['push', `${url} ${branches.join(', ')}`]),
    ...upstream.map((link) => ['after', linkText(link)]),
    ...downstream.map((link) => ['starts', linkText(link)]),
  ];
  return [
    fieldsText({
      Job: job,
      Triggers: on ? 'on' : 'off',
      'Time zone': timers.length > 0 ? timeZone : null,
      'Next ticks': nextTicks.map((tick) => localTime(tick)),
      'Push address': pushUrl,
    }),
    rows.length > 0 ? tableText(rows, { KIND: ([kind]) => kind, WHAT: ([, what]) => what }) : 'It has no triggers.',
    problems.join('\n'),
  ];
}
