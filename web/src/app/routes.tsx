import { Compass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Route, Switch } from 'wouter';
import { useData } from '../api/hooks';
import { SessionContext, useSession } from '../api/session';
import { useCommon } from '../i18n/common';
import { AlertsPage } from '../pages/admin/alerts-page';
import { AuditPage } from '../pages/admin/audit-page';
import { TenantsPage } from '../pages/admin/tenants-page';
import { TokensPage } from '../pages/admin/tokens-page';
import { BuildPage } from '../pages/build/build-page';
import { BuildsPage } from '../pages/build/builds-page';
import { ControllerPage } from '../pages/controllers/controller-page';
import { ControllersPage } from '../pages/controllers/controllers-page';
import { JobPage } from '../pages/jobs/job-page';
import { JobsPage } from '../pages/jobs/jobs-page';
import { LocksPage } from '../pages/locks/locks-page';
import { OverviewPage } from '../pages/overview/overview-page';
import { QueuePage } from '../pages/queue/queue-page';
import { ReportsPage } from '../pages/reports/reports-page';
import { Page, Panel } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { useWords } from './words';

function NotFoundPage() {
  const t = useWords();
  return (
    <Page title={useCommon().notFound}>
      <Panel>
        <Empty icon={Compass} title={t.noPage} action={<Link href="/">{t.toOverview}</Link>} />
      </Panel>
    </Page>
  );
}

/** Shows a build or a job to an operator in the tenant that owns it, whichever tenant is chosen. */
function InOwningTenant({ of, children }: { of: { build: number } | { job: string }; children: ReactNode }) {
  const { me, actIn } = useSession();
  const owner = useData(['owner', of], (api) => api.GET('/api/v1/dashboard/owner', { params: { query: of } }), {
    enabled: me.operator,
  });
  if (!me.operator) return children;
  return (
    <Loaded query={owner}>{({ tenant }) => <SessionContext value={actIn(tenant)}>{children}</SessionContext>}</Loaded>
  );
}

export function Routes() {
  return (
    <Switch>
      <Route path="/" component={OverviewPage} />
      <Route path="/queue" component={QueuePage} />
      <Route path="/locks" component={LocksPage} />
      <Route path="/builds" component={BuildsPage} />
      <Route path={/^\/builds\/(\d+)(?:\/+(.*))?$/}>
        {({ 0: id, 1: suffix = '' }) => (
          <InOwningTenant of={{ build: Number(id) }}>
            <BuildPage id={Number(id)} suffix={suffix} />
          </InOwningTenant>
        )}
      </Route>
      <Route path="/jobs" component={JobsPage} />
      <Route path="/jobs/:name/:tab?">
        {({ name, tab }) => (
          <InOwningTenant of={{ job: decodeURIComponent(name) }}>
            <JobPage name={decodeURIComponent(name)} tab={tab} />
          </InOwningTenant>
        )}
      </Route>
      <Route path="/controllers" component={ControllersPage} />
      <Route path="/controllers/:name">{({ name }) => <ControllerPage name={decodeURIComponent(name)} />}</Route>
      <Route path="/reports/:tab?">{({ tab }) => <ReportsPage tab={tab} />}</Route>
      <Route path="/alerts" component={AlertsPage} />
      <Route path="/tenants" component={TenantsPage} />
      <Route path="/tokens" component={TokensPage} />
      <Route path="/audit" component={AuditPage} />
      <Route component={NotFoundPage} />
    </Switch>
  );
}
