import './build.css';
import { useState } from 'react';
import { Link } from 'wouter';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Build } from '../../api/types';
import { oneOf, to } from '../../app/address';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { LogFeed } from '../../log/log-feed';
import { LogView } from '../../log/log-view';
import { Page, Panel, Tabs } from '../../ui/layout';
import { Loaded, Notice } from '../../ui/states';
import { Pill, Status, toneOf } from '../../ui/status';
import { buildName, JobLink } from '../../ui/links-and-tags';
import { Artifacts } from './artifacts';
import { BuildActions } from './build-actions';
import { Cause } from './cause';
import { Deliveries } from './deliveries';
import { Details } from './details';
import { Answers, Inputs } from './inputs';
import { Keep } from './keep';
import { Timeline } from './timeline';
import { WhyItWaits } from './why';
import { useWords } from './words';

const TABS = ['log', 'parameters', 'artifacts', 'deliveries'] as const;

/** Scripts append Jenkins' own suffixes to BUILD_URL. Those with no tab of their own show the log. */
function tabFor(suffix: string): (typeof TABS)[number] {
  const [first] = suffix.split('/');
  return first === 'artifact' ? 'artifacts' : (oneOf(TABS, first) ?? 'log');
}

function BuildView({ build, suffix }: { build: Build; suffix: string }) {
  const [t, c, format, statuses] = [useWords(), useCommon(), useFormats(), useStatuses()];
  const { api, me } = useSession();
  // The feed outlives the tabs, so that a long log is fetched once.
  const [feed] = useState(() => new LogFeed(api, build.id));
  const { id, status, waiting, reason } = build;
  const tab = tabFor(suffix);
  const hrefOf = (name: string) => to.build(id, name === 'log' ? '' : name);
  const when = format.dateTime(build.createdAt);
  const lead = ['api', 'rebuild'].includes(build.cause.type) ? (
    t.by({ when, who: build.requestedBy ?? build.submittedBy })
  ) : (
    <>
      {t.triggered({ when })} <Cause build={build} />
    </>
  );
  return (
    <Page
      title={buildName(build)}
      above={
        <>
          <Link href="/jobs">{c.jobs}</Link> / <JobLink name={build.job} />
        </>
      }
      badges={
        <>
          <span role="status">
            <Status code={status} />
          </span>
          {build.cancelRequested && !build.finishedAt && <Pill tone="warn">{t.cancelling}</Pill>}
          {build.keepForever && <Pill>{t.kept}</Pill>}
          {me.operator && <Pill>{`${c.tenant} ${build.tenant}`}</Pill>}
        </>
      }
      lead={lead}
      actions={
        <>
          <Keep build={build} />
          <BuildActions build={build} />
        </>
      }
    >
      {waiting && status !== 'starting' && <WhyItWaits build={build} waiting={waiting} />}
      {reason && build.finishedAt && (
        <Notice tone={toneOf(status)} title={statuses[status]}>
          {reason}
        </Notice>
      )}
      {status === 'running' && <Inputs id={id} />}
      <Timeline build={build} />
      <Answers answers={build.answers} />
      <Tabs current={hrefOf(tab)} tabs={TABS.map((name) => [hrefOf(name), t[name]])} />
      {tab === 'log' && (
        <Panel>
          <LogView build={build} feed={feed} />
        </Panel>
      )}
      {tab === 'parameters' && <Details build={build} />}
      {tab === 'artifacts' && (
        <Artifacts build={build} linked={decodeURIComponent(/^artifact\/(.+)/.exec(suffix)?.[1] ?? '')} />
      )}
      {tab === 'deliveries' && <Deliveries id={id} />}
    </Page>
  );
}

export function BuildPage({ id, suffix }: { id: number; suffix: string }) {
  const build = useData(['build', id], (api) => api.GET('/api/v1/builds/{id}', { params: { path: { id } } }), {
    every: (read) => (read && !read.finishedAt ? 1000 : false),
  });
  return <Loaded query={build}>{(read) => <BuildView build={read} suffix={suffix} />}</Loaded>;
}
