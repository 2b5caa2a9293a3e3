import { Button } from '@mantine/core';
import { Ban, Play, Power } from 'lucide-react';
import { Link } from 'wouter';
import { useData } from '../../api/hooks';
import { useMayCall, useSession } from '../../api/session';
import type { Job } from '../../api/types';
import { oneOf, to } from '../../app/address';
import { useJobKinds } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { Action, Dialog } from '../../ui/actions';
import { Page, Tabs } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Pill, Status } from '../../ui/status';
import { Requirements } from '../../ui/links-and-tags';
import { PauseButton, Pauses } from '../queue/pauses';
import { History } from './history';
import { Placement } from './placement';
import { StartForm } from './start-form';
import { JobTriggers } from './triggers';
import { Versions } from './versions';
import { useWords } from './words';

const TABS = ['build', 'versions', 'triggers', 'controllers'] as const;

function EnableOrDisableButton({ job: { name, disabled } }: { job: Job }) {
  const t = useWords();
  const params = { path: { name } };
  if (disabled)
    return (
      <Action
        primary
        needs="job.enable"
        icon={Power}
        label={t.enable}
        run={(api) => api.POST('/api/v1/jobs/{name}/enable', { params })}
      />
    );
  return (
    <Dialog
      needs="job.disable"
      icon={Ban}
      label={t.disable}
      title={t.disableTitle({ name })}
      run={(api) => api.POST('/api/v1/jobs/{name}/disable', { params })}
    >
      <p>{t.disableHint}</p>
    </Dialog>
  );
}

function JobView({ job, tab }: { job: Job; tab?: (typeof TABS)[number] }) {
  const [t, c, kinds, may, { me }] = [useWords(), useCommon(), useJobKinds(), useMayCall(), useSession()];
  const { name, tenant, kind, disabled, requires } = job;
  const tabs: [string, string][] = [
    [to.job(name), t.history],
    [to.job(name, 'versions'), t.versions],
    [to.job(name, 'triggers'), t.triggers],
    [to.job(name, 'controllers'), t.placement],
  ];
  if (may('build.submit')) tabs.splice(1, 0, [to.job(name, 'build'), t.startShort]);
  return (
    <Page
      title={name}
      above={<Link href="/jobs">{c.jobs}</Link>}
      badges={
        <>
          {disabled && <Status code="disabled" />}
          {!job.triggers && <Pill tone="warn">{t.triggersOff}</Pill>}
          <Pill>{kinds[kind]}</Pill>
          {me.operator && <Pill>{`${c.tenant} ${tenant}`}</Pill>}
        </>
      }
      lead={<Requirements requires={requires} />}
      actions={
        <>
          <PauseButton tenant={tenant} job={name} />
          <EnableOrDisableButton job={job} />
          {may('build.submit') && !disabled && tab !== 'build' && (
            <Button component={Link} href={to.job(name, 'build')} leftSection={<Play size={15} />}>
              {t.start}
            </Button>
          )}
        </>
      }
    >
      <Pauses only={(pause) => (pause.job ?? name) === name && (pause.tenant ?? tenant) === tenant} />
      <Tabs tabs={tabs} current={to.job(name, tab)} />
      {tab === undefined && <History job={name} />}
      {tab === 'build' && <StartForm job={job} />}
      {tab === 'versions' && <Versions job={job} />}
      {tab === 'triggers' && <JobTriggers job={name} />}
      {tab === 'controllers' && <Placement job={name} />}
    </Page>
  );
}

export function JobPage({ name, tab }: { name: string; tab?: string }) {
  const job = useData(['job', name], (api) => api.GET('/api/v1/jobs/{name}', { params: { path: { name } } }), {
    every: 15_000,
  });
  return <Loaded query={job}>{(read) => <JobView job={read} tab={oneOf(TABS, tab)} />}</Loaded>;
}
