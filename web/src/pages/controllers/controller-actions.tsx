import { Checkbox, NativeSelect, TextInput } from '@mantine/core';
import { BrushCleaning, CirclePause, Play, Power, RefreshCw, ShieldCheck, Zap } from 'lucide-react';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Controller } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Action, Dialog } from '../../ui/actions';
import { useWords } from './words';

interface Props {
  name: string;
  /** The button stands in a table row, among those of other controllers. */
  inRow?: boolean;
}

const sized = ({ name, inRow }: Props) => ({ small: inRow, subject: inRow ? name : undefined });
const DEADLINES = [300, 1800, 7200];

function Drain(props: Props) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const { name } = props;
  const deadlines = [
    { value: '', label: t.letFinish },
    ...DEADLINES.map((seconds) => ({ value: String(seconds), label: t.moveAfter({ time: format.seconds(seconds) }) })),
    { value: '0', label: t.moveNow },
  ];
  return (
    <Dialog
      {...sized(props)}
      needs="controller.drain"
      icon={CirclePause}
      label={t.drain}
      title={t.drainTitle({ name })}
      run={(api, entered) =>
        api.POST('/api/v1/controllers/{name}/drain', {
          params: { path: { name } },
          body: {
            reason: entered('reason') || null,
            deadline: entered('deadline') ? Number(entered('deadline')) : null,
          },
        })
      }
    >
      <p>{t.drainHint}</p>
      <TextInput data-autofocus name="reason" label={c.reason} description={c.shownToWaiting} />
      <NativeSelect name="deadline" label={t.runningBuilds} description={t.moveHint} data={deadlines} />
    </Dialog>
  );
}

/** Approve, drain or resume: whichever comes next. */
export function DrainOrResumeButton({
  controller,
  inRow,
}: {
  controller: Pick<Controller, 'name' | 'approved' | 'drained' | 'operation'>;
  inRow?: boolean;
}) {
  const [t, c] = [useWords(), useCommon()];
  const { name, approved, drained, operation } = controller;
  const [params, size] = [{ path: { name } }, sized({ name, inRow })];
  if (!approved)
    return (
      <Action
        {...size}
        primary
        needs="controller.approve"
        icon={ShieldCheck}
        label={t.approve}
        run={(api) => api.POST('/api/v1/controllers/{name}/approve', { params })}
      />
    );
  if (!drained || operation) return <Drain name={name} inRow={inRow} />;
  return (
    <Action
      {...size}
      primary
      needs="controller.resume"
      icon={Play}
      label={c.resume}
      run={(api) => api.POST('/api/v1/controllers/{name}/resume', { params })}
    />
  );
}

export function ApproveNewUrl({ name, url }: Props & { url: string }) {
  const t = useWords();
  return (
    <Action
      small
      needs="controller.approve"
      icon={ShieldCheck}
      label={t.approveMove}
      run={(api) => api.POST('/api/v1/controllers/{name}/approve', { params: { path: { name } }, body: { url } })}
    />
  );
}

export function MaintenanceButtons({ name }: Props) {
  const t = useWords();
  return (
    <>
      <Action
        needs="controller.refresh"
        icon={RefreshCw}
        label={t.refresh}
        run={(api) => api.POST('/api/v1/controllers/{name}/refresh', { params: { path: { name } } })}
      />
      <Dialog
        needs="operation.clean"
        icon={BrushCleaning}
        label={t.clean}
        title={t.cleanTitle({ name })}
        run={(api, entered) =>
          api.POST('/api/v1/operations/clean', { body: { controllers: [name], dryRun: Boolean(entered('dryRun')) } })
        }
      >
        <p>{t.cleanHint}</p>
        <Checkbox name="dryRun" label={t.dryRun} />
      </Dialog>
    </>
  );
}

/** In the demo, kills a simulated controller or starts it again. */
export function DemoSwitch(props: Props) {
  const [t, { me }] = [useWords(), useSession()];
  const demo = useData(['demo'], (api) => api.GET('/api/v1/demo'), { enabled: me.demo && me.operator, every: 5000 });
  const simulated = demo.data?.controllers.find(({ name }) => name === props.name);
  const params = { path: { name: props.name } };
  if (!simulated) return null;
  return simulated.running ? (
    <Action
      {...sized(props)}
      needs="demo.kill"
      icon={Zap}
      label={t.kill}
      run={(api) => api.POST('/api/v1/demo/controllers/{name}/kill', { params })}
    />
  ) : (
    <Action
      {...sized(props)}
      primary
      needs="demo.start"
      icon={Power}
      label={t.start}
      run={(api) => api.POST('/api/v1/demo/controllers/{name}/start', { params })}
    />
  );
}
