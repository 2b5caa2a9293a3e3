import './jobs.css';
import { Button, Group } from '@mantine/core';
import { Play, Workflow } from 'lucide-react';
import { Link } from 'wouter';
import { useData } from '../../api/hooks';
import { useMayCall, useSession } from '../../api/session';
import type { Schemas } from '../../api/types';
import { to, useFilters } from '../../app/address';
import { useJobKinds, useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { TextFilter } from '../../ui/filters';
import { Page, Panel } from '../../ui/layout';
import { Empty, NoMatch } from '../../ui/states';
import { Status, toneOf } from '../../ui/status';
import { List } from '../../ui/table';
import { JobLink, Requirements } from '../../ui/links-and-tags';
import { When } from '../../ui/time';
import { useWords } from './words';

type FoundJob = Schemas['JobSearchPage']['items'][number];

/** A shortcut for the pointer. The job's page lists the same builds. */
function RecentBuilds({ builds }: { builds: FoundJob['recent'] }) {
  const statuses = useStatuses();
  return (
    <div className="recent" aria-hidden>
      {builds.map(({ id, number, status }) => (
        <Link
          key={id}
          href={to.build(id)}
          tabIndex={-1}
          data-tone={toneOf(status)}
          title={`#${number} · ${statuses[status]}`}
        />
      ))}
    </div>
  );
}

export function JobsPage() {
  const [t, c, kinds, format, may, { seesAll }] = [
    useWords(),
    useCommon(),
    useJobKinds(),
    useFormats(),
    useMayCall(),
    useSession(),
  ];
  const { search, cursor } = useFilters();
  const query = { search, cursor };
  const jobs = useData(['jobs', query], (api) => api.GET('/api/v1/dashboard/jobs', { params: { query } }), {
    every: 4000,
    keep: true,
  });
  return (
    <Page title={c.jobs} lead={t.lead}>
      <div className="filters">
        <TextFilter name="search" label={t.search} />
      </div>
      <Panel>
        <List
          query={jobs}
          label={c.jobs}
          rowKey={({ name }) => name}
          empty={
            search ? (
              <NoMatch />
            ) : (
              <Empty icon={Workflow} title={t.noJobs}>
                {t.noJobsHint}
              </Empty>
            )
          }
          columns={[
            {
              title: c.job,
              cell: ({ name, kind, tenant, disabled }) => (
                <>
                  <div className="beside strong">
                    <JobLink name={name} />

                    {disabled && <Status code="disabled" />}
                  </div>
                  <div className="small muted">{[kinds[kind], seesAll && tenant].filter(Boolean).join(' · ')}</div>
                </>
              ),
            },
            {
              title: t.last,
              cell: ({ recent: [last] }) =>
                last && (
                  <Group gap="2px 8px">
                    <Status code={last.status} />
                    <span className="small muted">
                      <When at={last.createdAt} />
                    </span>
                  </Group>
                ),
            },
            { title: t.recent, minor: true, cell: ({ recent }) => <RecentBuilds builds={recent} /> },
            { title: c.requirements, minor: true, cell: ({ requires }) => <Requirements requires={requires} /> },
            {
              title: t.usual,
              minor: true,
              end: true,
              cell: ({ usualMs }) => (usualMs === null ? null : format.duration(usualMs)),
            },
            may('build.submit') && {
              title: c.actions,
              untitled: true,
              end: true,
              cell: ({ name, disabled }) =>
                !disabled && (
                  <Button
                    component={Link}
                    href={to.job(name, 'build')}
                    variant="default"
                    size="compact-sm"
                    fz="xs"
                    leftSection={<Play size={13} />}
                    aria-label={t.startOf({ name })}
                  >
                    {t.startShort}
                  </Button>
                ),
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
