import { Checkbox } from '@mantine/core';
import { useData } from '../api/hooks';
import { Dialog } from '../ui/actions';
import { Notice } from '../ui/states';
import { useWords } from './words';

/** Shows above every page while the scheduler is on standby, because its database may be a clone. */
export function StandbyNotice() {
  const t = useWords();
  const { data } = useData(['standby'], (api) => api.GET('/api/v1/standby'), {
    every: (standby) => (standby?.state ? 2000 : 30_000),
  });
  if (!data?.state) return null;
  const takeOver = (
    <Dialog
      small
      danger
      needs="standby.takeOver"
      label={t.takeOver}
      title={t.takeOverTitle}
      run={(api, entered) => api.POST('/api/v1/standby/take-over', { body: { force: entered('force') !== '' } })}
    >
      <p>{t.takeOverHint}</p>
      {data.state === 'copy' && <Checkbox name="force" label={t.takeOverByForce} />}
    </Dialog>
  );
  return (
    <Notice tone="warn" title={t.standby} action={takeOver}>
      {t[`standby.${data.state}`]}
    </Notice>
  );
}
