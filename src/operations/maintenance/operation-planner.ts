import { Injectable } from '@nestjs/common';
import { meetsNeed } from '../../fleet/capabilities/needs';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Problem } from '../../gateway/http/problem';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { coverageGapWithout } from './coverage-gap';
import { JobNeedsReader } from './job-needs-reader';
import type { OperationDraft, OperationKind, OperationSpec, WantedPlugin } from './operation';
import type { CleanBody, ControllerSelection, InstallBody, RollingBody } from './operations.dto';
import { PluginFilesService } from './plugins/plugin-files.service';
import { stillWanted, tooNewFor } from './plugins/wanted-plugins';

const DEFAULT_SPEC: OperationSpec = {
  batch: 5,
  deadline: null,
  allowGaps: false,
  plugins: [],
  alwaysRestart: false,
  dryRun: false,
};

const stepOn = ({ id, name }: Controller, skip: string | null = null): OperationDraft['steps'][number] => ({
  controllerId: id,
  controller: name,
  phase: skip ? 'skipped' : 'waiting',
  note: skip,
});

export const cleanupDraft = (controllers: Controller[], createdBy: string, dryRun = false): OperationDraft => ({
  kind: 'clean',
  spec: { ...DEFAULT_SPEC, dryRun },
  createdBy,
  steps: controllers.map((it) => stepOn(it)),
});

/** A pool's controller is restarted or given plugins only if it is named: such changes belong in the pool's template. */
function selectControllers(
  kind: OperationKind,
  fleet: Controller[],
  { controllers: names, labels, all }: ControllerSelection,
): Controller[] {
  if ([names.length > 0, labels, all].filter(Boolean).length !== 1)
    throw Problem.field('controllers', 'must be chosen in one way: by their names, by "labels", or with "all": true');
  const named = names.map((name) => {
    const controller = fleet.find(({ nameKey }) => nameKey === jobNameKey(name));
    if (!controller)
      throw Problem.field('controllers', `names "${name}", and there is no such controller`, 404, 'not_found');
    return controller;
  });
  const matching = fleet.filter(
    ({ approved, pool, capabilities }) =>
      approved &&
      (!pool || kind === 'clean' || kind === 'remove') &&
      (!labels || meetsNeed(capabilities, { kind: 'labels', expression: labels })),
  );
  const chosen = names.length > 0 ? [...new Set(named)] : matching;
  if (chosen.length === 0) throw Problem.field(labels ? 'labels' : 'all', 'finds no controller', 404, 'not_found');
  return chosen;
}

/** Turns a request into an operation's steps, and refuses what is bound to fail. */
@Injectable()
export class OperationPlanner {
  constructor(
    private readonly fleet: FleetService,
    private readonly jobNeedsReader: JobNeedsReader,
    private readonly files: PluginFilesService,
  ) {}

  async clean(by: string, body: CleanBody): Promise<OperationDraft> {
    return cleanupDraft(selectControllers('clean', await this.fleet.readAll(), body), by, body.dryRun);
  }

  async rolling(
    kind: OperationKind,
    createdBy: string,
    body: RollingBody,
    plugins: WantedPlugin[] = [],
  ): Promise<OperationDraft> {
    const fleet = await this.fleet.readAll();
    const chosen = selectControllers(kind, fleet, body);
    const affected = chosen.filter((it) => kind !== 'install' || stillWanted(plugins, it.plugins ?? {}).length > 0);
    if (!body.allowGaps)
      await this.checkGaps(affected, kind === 'remove' ? fleet.filter((it) => !chosen.includes(it)) : fleet);
    const { batch, deadline, allowGaps, dryRun } = body;
    const steps = chosen.map((it) => stepOn(it, affected.includes(it) ? null : 'it has them already'));
    return { kind, spec: { ...DEFAULT_SPEC, batch, deadline, allowGaps, dryRun, plugins }, createdBy, steps };
  }

  /** Versions are fixed here, so that every controller gets the same though the update center moves on. */
  async install(createdBy: string, body: InstallBody): Promise<OperationDraft> {
    const chosen = selectControllers('install', await this.fleet.readAll(), body);
    const wanted = [...(await this.fromUpdateCenter(chosen, body.plugins)), ...(await this.files.wanted(body.files))];
    if (wanted.length === 0) throw Problem.field('plugins', 'is empty, and so is "files"; name what to install');
    const twice = wanted.find(({ name }, index) => wanted.findIndex((other) => other.name === name) < index);
    if (twice) throw Problem.field('plugins', `and "files" name ${twice.name} twice; keep one`);
    for (const controller of chosen) {
      const hidden =
        controller.version && !controller.plugins && 'has a user who lacks the Overall/Administer permission';
      const objection = hidden || tooNewFor(controller, stillWanted(wanted, controller.plugins ?? {}));
      if (objection) throw new Problem(409, 'cannot_install', `The controller "${controller.name}" ${objection}.`);
    }
    const draft = await this.rolling('install', createdBy, body, wanted);
    return { ...draft, spec: { ...draft.spec, alwaysRestart: body.alwaysRestart } };
  }

  private async fromUpdateCenter(chosen: Controller[], plugins: InstallBody['plugins']): Promise<WantedPlugin[]> {
    if (plugins.length === 0) return [];
    const asked = chosen.find(({ state }) => state === 'up');
    if (!asked)
      throw new Problem(
        503,
        'controller_away',
        'None of the controllers is up to say what its update center offers.',
      ).retryAfter(5);
    const calls = this.fleet.client(asked).plugins;
    const wanted: WantedPlugin[] = [];
    try {
      await calls.refresh();
      for (const [index, { name, version }] of plugins.entries()) {
        const offered = await calls.offered(name);
        if (offered && (version ?? offered.version) === offered.version) wanted.push({ ...offered, file: null });
        else {
          const offer = offered
            ? `only as version ${offered.version}; upload the file of ${version}`
            : 'not at all; check its short name, or upload its file';
          throw Problem.field(
            `plugins.${index}`,
            `is ${name}, which the update center of "${asked.name}" offers ${offer}`,
            422,
            'not_offered',
          );
        }
      }
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      throw new Problem(409, 'cannot_install', `The controller "${asked.name}" gave ${error.message}.`);
    }
    return wanted;
  }

  /** A controller that is down for the moment counts as cover, because the operation will wait for it. */
  private async checkGaps(affected: Controller[], staying: Controller[]): Promise<void> {
    const counts = ({ approved, drain }: Controller) => approved && !drain;
    const jobs = await this.jobNeedsReader.read();
    for (const controller of affected.filter((it) => counts(it) && it.state !== 'down')) {
      const gap = coverageGapWithout(
        controller,
        staying.filter((it) => it !== controller && counts(it)),
        jobs,
      );
      if (gap)
        throw new Problem(
          409,
          'would_leave_gap',
          `The controller "${controller.name}" ${gap}. To go on all the same, say "allowGaps": true.`,
        );
    }
  }
}
