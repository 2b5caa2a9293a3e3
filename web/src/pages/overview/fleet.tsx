import { Link } from 'wouter';
import { useSession } from '../../api/session';
import type { ControllerSlots } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { Panel } from '../../ui/layout';
import { capabilityTags, ControllerLink } from '../../ui/links-and-tags';
import { ControllerStatus, blockingStatusesOf } from '../controllers/controller-status';
import { DemoSwitch } from '../controllers/controller-actions';
import { Slots } from '../controllers/slots';
import { useWords } from './words';

/** A larger fleet shows each slot as a square. */
const MAX_IN_DETAIL = 12;
const MAX_SHOWN = 60;

function Card({ controller, now, compact }: { controller: ControllerSlots; now: string; compact: boolean }) {
  const [c, { me }] = [useCommon(), useSession()];
  const { name, state, simulated, capabilities } = controller;
  const has = [simulated && !me.demo && c.simulated, ...capabilityTags(capabilities)].filter(Boolean).join(' · ');
  return (
    <div className="card" role="group" aria-label={name} data-state={state}>
      <div className="card-head">
        <h3 className="clip" title={name}>
          <ControllerLink name={name} />
        </h3>
        <ControllerStatus controller={controller} />
        <DemoSwitch inRow name={name} />
      </div>
      {!compact && (
        <div className="card-has muted clip" title={has}>
          {has}
        </div>
      )}
      <Slots controller={controller} now={now} compact={compact} />
    </div>
  );
}

export function Fleet({ controllers, now }: { controllers: ControllerSlots[]; now: string }) {
  const [t, { me }] = [useWords(), useSession()];
  const count = controllers.length;
  // If not all controllers fit, those in trouble are shown first.
  const shown =
    count > MAX_SHOWN
      ? controllers.toSorted((a, b) => blockingStatusesOf(b).length - blockingStatusesOf(a).length).slice(0, MAX_SHOWN)
      : controllers;
  return (
    <Panel
      padded
      title={t.fleet}
      aside={
        count > MAX_SHOWN ? (
          <Link href="/controllers">{t.moreControllers({ count })}</Link>
        ) : (
          me.demo && me.operator && <span className="small muted">{t.demoHint}</span>
        )
      }
    >
      <div className="cards" data-compact={count > MAX_IN_DETAIL}>
        {shown.map((controller) => (
          <Card key={controller.name} controller={controller} now={now} compact={count > MAX_IN_DETAIL} />
        ))}
      </div>
    </Panel>
  );
}
