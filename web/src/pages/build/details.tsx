import { Group } from '@mantine/core';
import { Download as DownloadIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { saveAs } from '../../api/client';
import type { Build } from '../../api/types';
import { to } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Download } from '../../ui/actions';
import { Code, Facts, Panel } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { requirementTags, Tags } from '../../ui/links-and-tags';
import { useWords } from './words';

function FileValue({ id, parameter, file }: { id: number; parameter: string; file: Build['files'][string] }) {
  const [c, format, params] = [useCommon(), useFormats(), { path: { id, parameter } }];
  const name = file.name || parameter;
  return (
    <Group gap="xs">
      <code className="wrap">{name}</code>
      <span className="muted">{format.bytes(file.size)}</span>
      <Download
        small
        icon={DownloadIcon}
        label={c.download}
        subject={name}
        save={(api) => saveAs(name, api.GET('/api/v1/builds/{id}/files/{parameter}', { params, parseAs: 'blob' }))}
      />
    </Group>
  );
}

export function Details({ build }: { build: Build }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  type Fact = [string, ReactNode];
  const parameters = [
    ...Object.entries(build.parameters).map(([name, value]): Fact => [
      name,
      <code className="lines">{String(value)}</code>,
    ]),
    ...Object.entries(build.files).map(([name, file]): Fact => [
      name,
      <FileValue id={build.id} parameter={name} file={file} />,
    ]),
  ];
  const narrowed = requirementTags(build.requires);
  const { commit, repository } = build.attempts.at(-1) ?? {};
  const { type, tick, push } = build.cause;
  return (
    <div className="columns">
      <Panel title={t.parameters} padded>
        {parameters.length > 0 ? (
          <Facts facts={parameters} />
        ) : (
          <Empty title={t.noParameters}>{t.noParametersHint}</Empty>
        )}
      </Panel>
      <Panel title={t.details} padded>
        <Facts
          facts={[
            [t.id, build.id],
            [t.jobVersion, <Link href={to.version(build.job, build.jobVersion)}>v{build.jobVersion}</Link>],
            [t.narrowed, narrowed.length > 0 && <Tags tags={narrowed} />],
            [c.priority, build.priority],
            [t.group, build.group],
            [t.requestedBy, build.requestedBy],
            [t.submittedBy, ['api', 'rebuild'].includes(type) && build.submittedBy],
            [t.rebuildOf, build.rebuildOf && <Link href={to.build(build.rebuildOf)}>{build.rebuildOf}</Link>],
            [t.tick, tick && format.dateTime(tick)],
            [t.pushedCommit, push && <code>{push.commit}</code>],
            [t.pushedBy, push && [push.pusher, push.provider].filter(Boolean).join(' · ')],
            [t.submitted, format.dateTime(build.createdAt)],
            [t.started, build.startedAt && format.dateTime(build.startedAt)],
            [t.finished, build.finishedAt && format.dateTime(build.finishedAt)],
            [t.repository, repository],
            [t.commit, commit && <code>{commit}</code>],
            [t.callbackUrl, build.callbackUrl],
            [t.request, <code>{build.requestId}</code>],
            [
              t.metadata,
              Object.keys(build.metadata).length > 0 && <Code>{JSON.stringify(build.metadata, null, 2)}</Code>,
            ],
          ]}
        />
      </Panel>
    </div>
  );
}
