import { NativeSelect, TextInput } from '@mantine/core';
import { ArrowUpDown, Gavel, Play, RotateCw, Square } from 'lucide-react';
import { dataOf } from '../../api/client';
import type { Build } from '../../api/types';
import { go, oneOf, to } from '../../app/address';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { Action, Dialog } from '../../ui/actions';
import { buildName } from '../../ui/links-and-tags';
import { useWords } from './words';

const OUTCOMES = ['succeeded', 'unstable', 'failed', 'aborted', 'lost', 'queued'] as const;

function SettleDialog({ id }: { id: number }) {
  const [t, c, statuses] = [useWords(), useCommon(), useStatuses()];
  const outcomes = OUTCOMES.map((value) => ({ value, label: value === 'queued' ? t.again : statuses[value] }));
  return (
    <Dialog
      needs="build.settle"
      icon={Gavel}
      label={t.settle}
      title={t.settleTitle}
      run={(api, entered) =>
        api.POST('/api/v1/builds/{id}/settle', {
          params: { path: { id } },
          body: { as: oneOf(OUTCOMES, entered('as')) ?? 'lost', reason: entered('reason') || undefined },
        })
      }
    >
      <NativeSelect
        data-autofocus
        name="as"
        label={c.status}
        description={t.settleHint}
        defaultValue="lost"
        data={outcomes}
      />
      <TextInput name="reason" label={c.reason} />
    </Dialog>
  );
}

export function BuildActions({ build }: { build: Build }) {
  const [t, c] = [useWords(), useCommon()];
  const params = { path: { id: build.id } };
  if (build.finishedAt)
    return (
      <Action
        primary
        needs="build.rebuild"
        icon={RotateCw}
        label={t.again}
        run={async (api) => go(to.build((await dataOf(api.POST('/api/v1/builds/{id}/rebuild', { params }))).id))}
      />
    );
  return (
    <>
      {build.waiting?.reason === 'fate_unknown' && <SettleDialog id={build.id} />}
      {build.waiting?.reason === 'held' && (
        <Dialog
          needs="held.release"
          icon={Play}
          label={t.release}
          title={t.releaseTitle({ build: buildName(build) })}
          confirm={t.releaseConfirm}
          run={(api) => api.POST('/api/v1/queue/held/release', { body: { ids: [build.id] } })}
        >
          <p>{t.releaseHint}</p>
        </Dialog>
      )}
      {build.status === 'queued' && (
        <Dialog
          needs="build.prioritize"
          icon={ArrowUpDown}
          label={t.changePriority}
          title={t.changePriority}
          confirm={c.save}
          run={(api, entered) =>
            api.POST('/api/v1/builds/{id}/priority', { params, body: { priority: Number(entered('priority')) } })
          }
        >
          <TextInput
            data-autofocus
            required
            name="priority"
            type="number"
            min={0}
            max={9}
            label={c.priority}
            description={t.priorityHint}
            defaultValue={build.priority}
          />
        </Dialog>
      )}
      <Dialog
        danger
        needs="build.cancel"
        icon={Square}
        label={t.cancel}
        title={t.cancelTitle({ build: buildName(build) })}
        confirm={t.cancelConfirm}
        run={(api) => api.POST('/api/v1/builds/{id}/cancel', { params })}
      >
        <p>{t.cancelHint}</p>
      </Dialog>
    </>
  );
}
