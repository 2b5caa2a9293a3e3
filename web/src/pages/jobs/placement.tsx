import { Check, Hourglass } from 'lucide-react';
import { useData } from '../../api/hooks';
import { useReasons } from '../../i18n/codes';
import { headingOf } from '../../i18n/words';
import { Panel } from '../../ui/layout';
import { Loaded, Notice } from '../../ui/states';
import { Verdicts } from '../build/why';
import { useWords } from './words';

const usePlacement = (name: string) =>
  useData(['placement', name], (api) => api.GET('/api/v1/jobs/{name}/controllers', { params: { path: { name } } }), {
    every: 3000,
  });

/** What would become of a build that was submitted now. */
export function PlacementPreview({ job }: { job: string }) {
  const [t, reasons] = [useWords(), useReasons()];
  const { data } = usePlacement(job);
  if (!data) return null;
  if (!data.waiting || data.waiting.reason === 'next') return <Notice tone="good" icon={Check} title={t.wouldStart} />;
  return (
    <Notice tone="warn" icon={Hourglass} title={t.wouldWait({ reason: headingOf(reasons, data.waiting.reason) })}>
      {data.waiting.message}
    </Notice>
  );
}

export function Placement({ job }: { job: string }) {
  return (
    <Loaded query={usePlacement(job)}>
      {({ controllers }) => (
        <>
          <PlacementPreview job={job} />
          {controllers.length > 0 && (
            <Panel>
              <Verdicts verdicts={controllers} />
            </Panel>
          )}
        </>
      )}
    </Loaded>
  );
}
