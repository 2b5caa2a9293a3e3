import './jobs.css';
import { Stack } from '@mantine/core';
import { Undo2 } from 'lucide-react';
import { Link } from 'wouter';
import { useData, useJobVersion } from '../../api/hooks';
import type { Job, Schemas } from '../../api/types';
import { to, useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Dialog } from '../../ui/actions';
import { Code, Facts, Panel } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Pill, type Tone } from '../../ui/status';
import { List, useIdPage } from '../../ui/table';
import { Requirements, Tags } from '../../ui/links-and-tags';
import { When } from '../../ui/time';
import { useWords } from './words';

const TONES: Partial<Record<string, Tone>> = { '+': 'good', '-': 'bad', '@': 'idle' };

function Changes({ name, from, to: version }: { name: string; from: number; to: number }) {
  const t = useWords();
  const params = { path: { name }, query: { from, to: version } };
  const read = useData(['diff', params], (api) => api.GET('/api/v1/jobs/{name}/diff', { params }));
  return (
    <Loaded query={read}>
      {({ changes, diff }) =>
        changes.length === 0 ? (
          <p>{t.noChanges}</p>
        ) : (
          <Stack gap="sm">
            <ul className="changes wrap" lang="en">
              {changes.map((change, index) => (
                <li key={index}>{change}</li>
              ))}
            </ul>
            <Code>
              {diff.split(/^/m).map((line, index) => (
                <span key={index} data-tone={/^(\+\+\+|---) /.test(line) ? 'idle' : TONES[line.charAt(0)]}>
                  {line}
                </span>
              ))}
            </Code>
          </Stack>
        )
      }
    </Loaded>
  );
}

function Policy({ version }: { version: Schemas['VersionDto'] }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const { requires, onLoss, slots, concurrent, concurrency, priority, waitTimeout, runTimeout, plugins } = version;
  return (
    <Facts
      facts={[
        [c.requirements, <Requirements requires={requires} />],
        [t.onLoss, t[onLoss]],
        [c.slots, slots],
        [t.concurrent, concurrent ? c.yes : c.no],
        [t.group, concurrency && `${concurrency.group} (${concurrency.limit})`],
        [c.priority, priority],
        [t.waitTimeout, waitTimeout && format.seconds(waitTimeout)],
        [t.runTimeout, runTimeout && format.seconds(runTimeout)],
        [t.plugins, plugins.length > 0 && <Tags tags={plugins} />],
      ]}
    />
  );
}

function Version({ job: { name, version: current, etag }, version }: { job: Job; version: number }) {
  const t = useWords();
  const read = useJobVersion(name, version);
  const rollBack = (
    <Dialog
      small
      needs="job.rollback"
      icon={Undo2}
      label={t.rollBack}
      title={t.rollBackTitle({ version })}
      run={(api) =>
        api.POST('/api/v1/jobs/{name}/rollback', {
          params: { path: { name }, header: { 'If-Match': etag } },
          body: { version },
        })
      }
    >
      <p>{t.rollBackHint}</p>
      <Changes name={name} from={current} to={version} />
    </Dialog>
  );
  return (
    <Loaded query={read}>
      {(stored) => (
        <Stack>
          <Panel title={t.versionNumber({ version })} aside={version !== current && rollBack} padded>
            <Policy version={stored} />
          </Panel>
          {version > 1 && (
            <Panel title={t.changes({ version: version - 1 })} padded>
              <Changes name={name} from={version - 1} to={version} />
            </Panel>
          )}
          <Panel title="config.xml" padded>
            <Code>{stored.configXml}</Code>
          </Panel>
        </Stack>
      )}
    </Loaded>
  );
}

export function Versions({ job }: { job: Job }) {
  const [t, c, filters] = [useWords(), useCommon(), useFilters()];
  const chosen = Number(filters.version) || job.version;
  const params = { path: { name: job.name }, query: useIdPage() };
  const versions = useData(['versions', params, job.version], (api) =>
    api.GET('/api/v1/jobs/{name}/versions', { params }),
  );
  return (
    <div className="versions">
      <Panel>
        <List
          query={versions}
          label={t.versions}
          empty={null}
          columns={[
            {
              title: c.version,
              cell: ({ version }) => (
                <div className="beside">
                  <Link
                    href={to.version(job.name, version, filters.cursor)}
                    aria-current={version === chosen || undefined}
                  >
                    v{version}
                  </Link>
                  {version === job.version && <Pill tone="good">{t.current}</Pill>}
                </div>
              ),
            },
            {
              title: t.saved,
              cell: ({ savedAt, savedBy }) => (
                <>
                  <When at={savedAt} />
                  <div className="small muted wrap">{savedBy}</div>
                </>
              ),
            },
          ]}
        />
      </Panel>
      <Version job={job} version={chosen} />
    </div>
  );
}
