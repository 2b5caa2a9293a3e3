import { failedSetUpOf, nodeLossesOf } from '../../../fleet/controllers/controller-nodes';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { type FleetSettings, withFleetDefaults } from '../../../fleet/controllers/fleet-settings';
import { featuresOf } from '../../../fleet/hook/hook-features';
import { listed } from '../../../platform/text/words';
import { groupBy } from '../../../platform/util/group-by';
import { CheckSkipped, type DoctorCheck } from '../check';

type Row = Pick<Controller, 'name' | 'session'> &
  Record<'installedHook' | 'loadedHook' | 'plugins' | 'nodes', string | null> & {
    loadHook: number;
    capabilities: string;
  };

/** The features that each controller was last found to lack, and the set-up of its built-in node. The doctor loads nothing itself. */
export const hook: DoctorCheck = {
  name: 'hook',
  async run(context, report) {
    const sql = await context.database();
    const [migrated] = await sql.rows(
      "SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'controllers' AND column_name = 'loadedHook'",
    );
    if (!migrated) throw new CheckSkipped('It needs a migrated database.');

    const [fleet] = await sql.rows<{ settings: string }>('SELECT settings FROM fleet_settings');
    const { loadHook: fleetLoadsHook } = withFleetDefaults(
      JSON.parse(fleet?.settings ?? '{}') as Partial<FleetSettings>,
    );
    const rows = await sql.rows<Row>(
      "SELECT name, session, loadHook, installedHook, loadedHook, plugins, nodes, capabilities FROM controllers WHERE state = 'up' ORDER BY nameKey",
    );
    const lacks = rows.flatMap(({ name, session, ...row }) => {
      const features = featuresOf({
        session,
        fleetLoadsHook,
        loadHook: Boolean(row.loadHook),
        installedHook: JSON.parse(row.installedHook ?? 'null') as Controller['installedHook'],
        loadedHook: JSON.parse(row.loadedHook ?? 'null') as Controller['loadedHook'],
        plugins: JSON.parse(row.plugins ?? 'null') as Controller['plugins'],
      }).filter(({ state }) => state === 'missing');
      return [...groupBy(features, ({ problem }) => problem)].map(([problem, alike]) => ({
        name,
        words: `the hook's ${alike.map((feature) => feature.name).join(', ')} ${alike.length > 1 ? 'are' : 'is'} missing, as ${problem}`,
        cure: alike[0]?.cure ?? '',
      }));
    });
    for (const [words, alike] of groupBy(lacks, (lack) => lack.words)) {
      const names = alike.map(({ name }) => name);
      report.warning('missing_feature', `${listed(names, 20)}: ${words}.`, alike[0]?.cure ?? '');
    }
    for (const { name, ...row } of rows) {
      const nodes = JSON.parse(row.nodes ?? 'null') as Controller['nodes'];
      const failed = failedSetUpOf({ nodes });
      const losses = nodeLossesOf({ nodes, capabilities: JSON.parse(row.capabilities) as Controller['capabilities'] });
      if (!failed || losses.length === 0) continue;
      report.warning(
        'node_not_set_up',
        `${name}: its built-in node can't be set up, as ${failed.problem}.`,
        `Let the scheduler load the hook there, or do this by hand. ${losses.join(' ')}`,
      );
    }
    return 'No controller that is up was found to lack a feature, or a set-up of its built-in node that builds need.';
  },
};
