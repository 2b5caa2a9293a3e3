import { Group } from '@mantine/core';
import { ExternalLink } from 'lucide-react';
import type { Attempt, Build } from '../../api/types';
import { useFormats } from '../../i18n/format';
import { Panel } from '../../ui/layout';
import { Pill, Status, toneOf } from '../../ui/status';
import { ControllerLink } from '../../ui/links-and-tags';
import { Elapsed, useNow } from '../../ui/time';
import { useWords } from './words';

/** A wait in the queue, or an attempt. */
interface TimelineSegment {
  from: string;
  until: string | null;
  attempt?: Attempt;
}

function segmentsOf({ createdAt, finishedAt, status, attempts }: Build): TimelineSegment[] {
  const stretches = attempts.flatMap((attempt, index) => [
    { from: attempts[index - 1]?.finishedAt ?? createdAt, until: attempt.createdAt },
    { from: attempt.createdAt, until: attempt.finishedAt, attempt },
  ]);
  const free = attempts.length === 0 ? createdAt : attempts.at(-1)?.finishedAt;
  const endedWaiting =
    free && finishedAt && (attempts.length === 0 || Date.parse(finishedAt) - Date.parse(free) > 1000);
  return free && (status === 'queued' || endedWaiting) ? [...stretches, { from: free, until: finishedAt }] : stretches;
}

function AttemptDetails({ attempt }: { attempt: Attempt }) {
  const t = useWords();
  const { number, controller, status, warm, locks, execution, reason, placement } = attempt;
  return (
    <div>
      <Group gap="2px 8px">
        <span className="strong">{t.attempt({ number })}</span>
        <ControllerLink name={controller} />
        <Status code={status} />
        {warm && <Pill>{t.warm}</Pill>}
        {locks && <Pill>{t.locks}</Pill>}
        {execution && (
          <a href={execution.url} target="_blank" rel="noreferrer">
            {t.inJenkins({ number: String(execution.number) })} <ExternalLink size={11} />
          </a>
        )}
      </Group>
      {(reason ?? placement) && (
        <div className="small muted wrap" lang="en">
          {reason ?? placement}
        </div>
      )}
    </div>
  );
}

/** The waits and the attempts of a build, each as a bar on one axis of time. */
export function Timeline({ build }: { build: Build }) {
  const [t, format, now] = [useWords(), useFormats(), useNow()];
  const stretches = segmentsOf(build);
  const instant = (time: string | null) => (time ? Date.parse(time) : now);
  const start = instant(build.createdAt);
  const end = Math.max(start + 1, ...stretches.flatMap(({ from, until }) => [instant(from), instant(until)]));
  const share = (ms: number) => `${(100 * Math.max(0, ms)) / (end - start)}%`;
  return (
    <Panel title={t.timeline} padded>
      <ol className="timeline">
        {stretches.map(({ from, until, attempt }, index) => (
          <li key={index} data-tone={attempt ? toneOf(attempt.status) : 'idle'}>
            <time className="small muted" dateTime={from} title={format.dateTime(from)}>
              {format.time(from)}
            </time>
            {attempt ? <AttemptDetails attempt={attempt} /> : <span>{index === 0 ? t.inQueue : t.queuedAgain}</span>}
            <div className="timeline-track" aria-hidden>
              <span style={{ left: share(instant(from) - start), width: share(instant(until) - instant(from)) }} />
            </div>
            <Elapsed from={from} until={until} />
          </li>
        ))}
      </ol>
    </Panel>
  );
}
