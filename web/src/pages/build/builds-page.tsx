import { useSlots } from '../../api/hooks';
import { oneOf, useFilters } from '../../app/address';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { ChoiceFilter, TextFilter } from '../../ui/filters';
import { Page, Panel } from '../../ui/layout';
import { NoMatch } from '../../ui/states';
import { BUILD_STATUSES } from '../../ui/status';
import { JobFilter } from '../jobs/job-filter';
import { BuildList } from './build-list';
import { useWords } from './words';

export function StatusFilter() {
  const statuses = useStatuses();
  return (
    <ChoiceFilter
      name="status"
      label={useCommon().status}
      choices={BUILD_STATUSES.map((code) => [code, statuses[code]])}
    />
  );
}

export function useStatusFilter() {
  const status = oneOf(BUILD_STATUSES, useFilters().status);
  return status && [status];
}

export function ControllerFilter() {
  const controllers = useSlots(false).data?.controllers ?? [];
  return (
    <ChoiceFilter
      name="controller"
      label={useCommon().controller}
      choices={controllers.map(({ name }) => [name, name])}
    />
  );
}

export function BuildsPage() {
  const [t, c] = [useWords(), useCommon()];
  const { job, number, controller, requestedBy } = useFilters();
  const filter = {
    job,
    number: Number(number?.replace('#', '')) || undefined,
    controller,
    requestedBy,
    status: useStatusFilter(),
  };
  return (
    <Page title={c.builds} lead={t.lead}>
      <div className="filters">
        <JobFilter label={c.job} />
        <TextFilter name="number" label={t.number} placeholder="#" />
        <StatusFilter />
        <ControllerFilter />
        <TextFilter name="requestedBy" label={t.requestedBy} placeholder={t.exactName} />
      </div>
      <Panel>
        <BuildList filter={filter} empty={Object.values(filter).some(Boolean) && <NoMatch />} />
      </Panel>
    </Page>
  );
}
