import { Link } from 'wouter';
import { useBacklog } from '../../api/hooks';
import { to } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Meter, Tile } from '../../ui/figures';
import { Page, Panel } from '../../ui/layout';
import { Lanes } from './lanes';
import { PauseButton, Pauses } from './pauses';
import { Throttles } from './throttles';
import { useWords } from './words';

export function BacklogTile() {
  const [t, format] = [useWords(), useFormats()];
  const { data } = useBacklog();
  const { hot = 0, spilled = 0 } = data ?? {};
  return (
    <Tile label={t.waiting} value={data && format.number(hot + spilled)} note={data && t.places({ hot, spilled })}>
      <Meter
        parts={[
          ['warn', hot],
          ['idle', spilled],
        ]}
        total={hot + spilled}
      />
    </Tile>
  );
}

export function QueuePage() {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const { hot, spilled, lanes } = useBacklog().data ?? {};
  return (
    <Page title={c.queue} lead={t.lead} actions={<PauseButton tenant={null} job={null} />}>
      <Pauses />
      <div className="tiles">
        <BacklogTile />
        <Tile label={t.hot} value={format.number(hot)} note={t.hotHint} />
        <Tile label={t.spilled} value={format.number(spilled)} note={t.spilledHint} />
        <Tile label={t.lanes} value={format.number(lanes)} note={t.lanesHint} />
      </div>
      <Panel title={t.lanes} aside={<Link href={to.builds({ status: 'queued' })}>{t.listWaiting}</Link>}>
        <Lanes />
      </Panel>
      <Throttles />
    </Page>
  );
}
