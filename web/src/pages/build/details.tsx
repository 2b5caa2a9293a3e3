import { Link } from 'wouter';
import type { Build } from '../../api/types';
import { to } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Code, Facts, Panel } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { requirementTags, Tags } from '../../ui/links-and-tags';
import { useWords } from './words';

export function Details({ build }: { build: Build }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const parameters = Object.entries(build.parameters);
  const narrowed = requirementTags(build.requires);
  const { commit, repository } = build.attempts.at(-1) ?? {};
  const { type, tick, push } = build.cause;
  return (
    <div className="columns">
      <Panel title={t.parameters} padded>
        {parameters.length > 0 ? (
          <Facts facts={parameters.map(([name, value]) => [name, <code className="lines">{String(value)}</code>])} />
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
