import { Link } from 'wouter';
import type { Build } from '../../api/types';
import { to } from '../../app/address';
import { useFormats } from '../../i18n/format';
import { buildName } from '../../ui/links-and-tags';
import { useWords } from './words';

/** What made the build, in a few words. */
export function Cause({ build }: { build: Build }) {
  const [t, format] = [useWords(), useFormats()];
  const { cause, rebuildOf, requestedBy, submittedBy } = build;
  const { tick, push, upstream } = cause;
  if (rebuildOf) return <Link href={to.build(rebuildOf)}>{t.byRebuild({ id: String(rebuildOf) })}</Link>;
  if (tick) return <span title={format.dateTime(tick)}>{t.byTimer}</span>;
  if (upstream) return <Link href={to.build(upstream.id)}>{t.byUpstream({ build: buildName(upstream) })}</Link>;
  if (!push) return requestedBy ?? submittedBy;
  return t.byPush({ commit: push.commit.slice(0, 8), branch: push.ref.replace(/^refs\/(heads|tags)\//, '') });
}
