import type { Controller } from '../../api/types';
import { Panel } from '../../ui/layout';
import { Pill } from '../../ui/status';
import { Table } from '../../ui/table';
import { useFeatureStates, useWords } from './words';

const TONES = { present: 'good', missing: 'warn', pending: 'busy', optional: 'idle' } as const;

export function Features({ features }: Pick<Controller, 'features'>) {
  const [t, states] = [useWords(), useFeatureStates()];
  return (
    <Panel title={t.features} hint={t.featuresHint}>
      <Table
        label={t.features}
        rows={features}
        rowKey={({ name }) => name}
        columns={[
          { title: t.feature, cell: ({ name }) => <code>{name}</code> },
          { title: t.featureState, cell: ({ state }) => <Pill tone={TONES[state]}>{states[state]}</Pill> },
          {
            title: t.featureDoes,
            cell: ({ about, problem, cure }) => (
              <>
                <div className="wrap">{about}</div>
                {problem && cure && <div className="small muted wrap">{t.featureAbsent({ problem, cure })}</div>}
              </>
            ),
          },
        ]}
      />
    </Panel>
  );
}
