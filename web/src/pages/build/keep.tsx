import { Lock, LockOpen } from 'lucide-react';
import type { Build } from '../../api/types';
import { Action, Dialog } from '../../ui/actions';
import { useWords } from './words';

export function Keep({ build: { id, keepForever, startedAt } }: { build: Build }) {
  const t = useWords();
  const params = { path: { id } };
  if (keepForever)
    return (
      <Dialog
        danger
        needs="build.unkeep"
        icon={LockOpen}
        label={t.unkeep}
        title={t.unkeep}
        run={(api) => api.DELETE('/api/v1/builds/{id}/keep', { params })}
      >
        <p>{t.unkeepHint}</p>
      </Dialog>
    );
  return (
    startedAt && (
      <Action
        needs="build.keep"
        icon={Lock}
        label={t.keep}
        run={(api) => api.POST('/api/v1/builds/{id}/keep', { params })}
      />
    )
  );
}
