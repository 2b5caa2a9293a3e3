import { Download as DownloadIcon, Package } from 'lucide-react';
import { saveAs } from '../../api/client';
import { useData } from '../../api/hooks';
import type { Build } from '../../api/types';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Action, Download } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Empty, Loaded, Notice } from '../../ui/states';
import { Status, toneOf } from '../../ui/status';
import { LongTable } from '../../ui/table';
import { useWords } from './words';

function SaveArtifactButton({ id, path, primary }: { id: number; path: string; primary?: boolean }) {
  const params = { path: { id, path } };
  return (
    <Download
      small
      primary={primary}
      icon={DownloadIcon}
      label={useCommon().download}
      subject={path}
      save={(api) =>
        saveAs(
          path.split('/').at(-1) ?? path,
          api.GET('/api/v1/builds/{id}/artifacts/{path}', { params, parseAs: 'blob' }),
        )
      }
    />
  );
}

/** `linked` is the file that the address names. */
export function Artifacts({ build: { id, finishedAt }, linked }: { build: Build; linked: string }) {
  const [t, c, format, statuses] = [useWords(), useCommon(), useFormats(), useStatuses()];
  const params = { path: { id } };
  const artifacts = useData(
    ['artifacts', id, finishedAt],
    (api) => api.GET('/api/v1/builds/{id}/artifacts', { params }),
    {
      every: (read) => (!finishedAt || read?.copy?.status === 'pending' ? 3000 : false),
    },
  );
  const { copy, items } = artifacts.data ?? {};
  return (
    <>
      {items?.some(({ path, state }) => path === linked && state !== 'discarded') && (
        <Notice
          icon={Package}
          title={t.linked({ path: linked })}
          action={<SaveArtifactButton primary id={id} path={linked} />}
        />
      )}
      {copy?.reason && (
        <Notice
          tone={toneOf(copy.status)}
          title={`${t.inStore} · ${statuses[copy.status]}`}
          action={
            copy.status !== 'discarded' && (
              <Action
                small
                needs="build.copyArtifacts"
                label={t.copyAgain}
                run={(api) => api.POST('/api/v1/builds/{id}/artifacts/copy', { params })}
              />
            )
          }
        >
          {copy.reason}
        </Notice>
      )}
      <Panel>
        <Loaded query={artifacts}>
          {({ items: rows }) =>
            rows.length === 0 ? (
              <Empty icon={Package} title={t.noArtifacts}>
                {t.noArtifactsHint}
              </Empty>
            ) : (
              <LongTable
                label={t.artifacts}
                rows={rows}
                rowKey={({ path }) => path}
                columns={[
                  {
                    title: t.file,
                    cell: ({ path, reason, state }) => (
                      <>
                        <code className="wrap">{path}</code>
                        {reason && state !== 'discarded' && <div className="small muted">{reason}</div>}
                      </>
                    ),
                  },
                  {
                    title: t.inStore,
                    minor: true,
                    cell: ({ state }) =>
                      state ? <Status code={state} /> : <span className="muted">{t.onController}</span>,
                  },
                  { title: t.size, end: true, cell: ({ size }) => (size === null ? null : format.bytes(size)) },
                  {
                    title: c.actions,
                    untitled: true,
                    end: true,
                    cell: ({ path, state }) => state !== 'discarded' && <SaveArtifactButton id={id} path={path} />,
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Panel>
    </>
  );
}
