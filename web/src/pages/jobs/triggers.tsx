import { Zap, ZapOff } from 'lucide-react';
import { useData } from '../../api/hooks';
import type { Schemas } from '../../api/types';
import { useFormats } from '../../i18n/format';
import { Action } from '../../ui/actions';
import { Code, Copyable, Facts, Panel } from '../../ui/layout';
import { Empty, Loaded, Notice } from '../../ui/states';
import { Pill } from '../../ui/status';
import { Table } from '../../ui/table';
import { JobLink, Tags } from '../../ui/links-and-tags';
import { When } from '../../ui/time';
import { useWords } from './words';

type Triggers = Schemas['TriggersDto'];

function Links({ title, links }: { title: string; links: Triggers['upstream'] }) {
  const t = useWords();
  if (links.length === 0) return null;
  const results = {
    SUCCESS: t.onSuccess,
    UNSTABLE: t.onUnstable,
    FAILURE: t.onFailure,
    NOT_BUILT: t.onFailure,
    ABORTED: t.onAny,
  };
  const name = ({ job, state }: Triggers['upstream'][number]) => (
    <div className="beside">
      {state === 'missing' ? job : <JobLink name={job} />}
      {state !== 'on' && <Pill tone="warn">{state === 'off' ? t.triggersOff : t.noSuchJob}</Pill>}
    </div>
  );
  return (
    <Panel title={title}>
      <Table
        label={title}
        rows={links}
        columns={[
          { title: t.linkedJob, cell: name },
          { title: t.threshold, cell: ({ threshold }) => results[threshold] },
        ]}
      />
    </Panel>
  );
}

function Timer({ triggers: { timers, timeZone, nextTicks } }: { triggers: Triggers }) {
  const [t, format] = [useWords(), useFormats()];
  const [next] = nextTicks;
  return (
    <Panel title={t.timer} padded>
      <Facts
        facts={[
          [t.schedule, <Code>{timers.join('\n')}</Code>],
          [t.timeZone, timeZone],
          [t.nextTick, next && <When at={next} />],
          [t.nextTicks, next && nextTicks.map((tick) => <div key={tick}>{format.dateTime(tick)}</div>)],
        ]}
      />
    </Panel>
  );
}

function Pushes({ url, repositories }: { url: string; repositories: Triggers['repositories'] }) {
  const t = useWords();
  const facts = repositories.map((repository, index) => (
    <div key={index} className="beside">
      <span className="wrap">{repository.url}</span>
      <Tags tags={repository.branches} />
      {!repository.pinned && <Pill tone="warn">{t.unpinned}</Pill>}
    </div>
  ));
  return (
    <Panel title={t.pushes} padded>
      <Facts
        facts={[
          [t.repositories, facts.length > 0 && facts],
          [t.pushUrl, <Copyable text={url} />],
        ]}
      />
    </Panel>
  );
}

function TriggersView({ triggers }: { triggers: Triggers }) {
  const t = useWords();
  const { job: name, on, timers, pushUrl, repositories, upstream, downstream, problems } = triggers;
  const toggle = (
    <Action
      needs="job.switchTriggers"
      icon={on ? ZapOff : Zap}
      label={on ? t.switchOff : t.switchOn}
      run={(api) => api.PUT('/api/v1/jobs/{name}/triggers', { params: { path: { name } }, body: { on: !on } })}
    />
  );
  const hasNone = !pushUrl && timers.length + upstream.length + downstream.length === 0;
  return (
    <>
      <Notice tone={on ? 'good' : 'warn'} title={on ? t.triggersOn : t.triggersOff} action={toggle}>
        {!on && t.triggersOffHint}
      </Notice>
      {problems.map((problem) => (
        <Notice key={problem} tone="warn" title={t.triggerProblem}>
          <span lang="en">{problem}</span>
        </Notice>
      ))}
      {hasNone && (
        <Panel>
          <Empty icon={Zap} title={t.noTriggers}>
            {t.noTriggersHint}
          </Empty>
        </Panel>
      )}
      {timers.length > 0 && <Timer triggers={triggers} />}
      {pushUrl && <Pushes url={pushUrl} repositories={repositories} />}
      <Links title={t.upstream} links={upstream} />
      <Links title={t.downstream} links={downstream} />
    </>
  );
}

export function JobTriggers({ job: name }: { job: string }) {
  const query = useData(
    ['triggers', name],
    (api) => api.GET('/api/v1/jobs/{name}/triggers', { params: { path: { name } } }),
    {
      every: 10_000,
    },
  );
  return <Loaded query={query}>{(triggers) => <TriggersView triggers={triggers} />}</Loaded>;
}
