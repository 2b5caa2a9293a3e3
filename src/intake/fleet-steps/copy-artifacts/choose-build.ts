import type { Build } from '../../../builds/lifecycle/build.entity';
import { PERMALINKS } from '../../../builds/lifecycle/run-results';
import { BUILD_STATUSES, type BuildStatus, isFinal } from '../../../builds/lifecycle/status';
import { counted, quoted } from '../../../platform/text/words';
import { StepFailure } from '../fleet-step';
import type { CopyArgs, WrittenSelector } from './copy-args';

/* The selectors of the Copy Artifact plugin, over the fleet's builds. */

export type Candidate = Pick<Build, 'id' | 'jobId' | 'number' | 'status' | 'keepForever'>;

/** The builds of the job that is copied from. One that never started is not among them, as Jenkins has no run of it. */
export interface SourceBuilds {
  jobId: number;
  newestFirst(statuses: readonly BuildStatus[]): AsyncIterable<Candidate>;
  withNumber(number: number): Promise<Candidate | undefined>;
  /** The builds, of any job, that started this one. */
  upstreamOf(buildId: number): Promise<Candidate[]>;
  displayNameOf(build: Candidate): Promise<string>;
  variablesOf(build: Candidate): Promise<Map<string, string>>;
  /** Also if they have been discarded since. */
  leftArtifacts(build: Candidate): Promise<boolean>;
}

/** How many builds one step may look at. */
const MAX_EXAMINED = 10_000;
const ENDED = BUILD_STATUSES.filter(isFinal);

const SYMBOLS = new Map(
  Object.entries({
    StatusBuildSelector: 'lastSuccessful',
    LastCompletedBuildSelector: 'lastCompleted',
    SavedBuildSelector: 'latestSavedBuild',
    LastBuildWithArtifactSelector: 'lastWithArtifacts',
    SpecificBuildSelector: 'specific',
    PermalinkBuildSelector: 'permalink',
    TriggeredBuildSelector: 'upstream',
  }),
);
const DEFAULT_SELECTOR = { type: 'lastSuccessful', stable: 'true' };

/** The build that the step copies from, if there is one. Whether its artifacts can still be had plays no part. */
export async function chooseBuild(
  { selector, parameters }: Pick<CopyArgs, 'selector' | 'parameters'>,
  builds: SourceBuilds,
  askingBuildId: number,
): Promise<Candidate | undefined> {
  const search = new BuildSearch(builds, parameters);
  const chosen = await search.select(selector ?? DEFAULT_SELECTOR, askingBuildId);
  const [unknown] = search.unknownNames ?? [];
  // Jenkins would also have looked among the builds' environment variables, which the fleet doesn't record.
  if (!chosen && unknown !== undefined)
    throw new StepFailure(
      `copyArtifacts filters by ${quoted(unknown)}, which is no parameter of the builds that it looked at. ` +
        'On the fleet, filter by parameters, BUILD_NUMBER or JOB_NAME.',
    );
  return chosen;
}

/** Reads `A=1,B=2` as the plugin does: nothing is trimmed, and a name reaches to the next `=`. */
function readFilter(text: string): [name: string, value: string][] {
  return [...text.matchAll(/([^=]*)=([^,]*),?/gy)].map(([, name = '', value = '']) => [name, value]);
}

class BuildSearch {
  /** The filter's names that no build has had so far. Undefined until the filter has been applied to one. */
  unknownNames?: string[];
  private readonly filter: [name: string, value: string][];
  private examined = 0;

  constructor(
    private readonly builds: SourceBuilds,
    parameters: string,
  ) {
    this.filter = readFilter(parameters);
  }

  async select(selector: WrittenSelector, askingBuildId: number): Promise<Candidate | undefined> {
    const name = selector.type.slice(selector.type.lastIndexOf('.') + 1);
    switch (SYMBOLS.get(name) ?? name) {
      case 'lastSuccessful':
        return this.newestPassing(selector['stable'] === 'true' ? ['succeeded'] : ['succeeded', 'unstable']);
      case 'lastCompleted':
        return this.newestPassing(ENDED);
      case 'latestSavedBuild':
        return this.newestPassing(ENDED, ({ keepForever }) => keepForever);
      case 'lastWithArtifacts':
        return this.newestPassing(ENDED, (build) => this.builds.leftArtifacts(build));
      case 'specific':
        return this.ifPassing(await this.specific(selector['buildNumber'] ?? selector['value'] ?? ''));
      case 'permalink':
        return this.ifPassing(await this.permalink(selector['id'] ?? selector['value'] ?? ''));
      case 'upstream':
        return this.upstream(selector, askingBuildId);
      // The hook's word for a `buildParameter` whose parameter holds no selector.
      case 'none':
        return undefined;
      default:
        throw new StepFailure(
          `copyArtifacts can't use the selector ${quoted(name)} on the fleet. ` +
            'Archive the files, and pass the number of their build to specific().',
        );
    }
  }

  private async specific(which: string): Promise<Candidate | undefined> {
    if (which === '') throw new StepFailure('copyArtifacts got an empty build number. Give specific() a number.');
    if (which.startsWith('$')) return undefined;
    if (/^\d+$/.test(which)) return Number(which) < 2 ** 31 ? this.builds.withNumber(Number(which)) : undefined;
    if (Object.hasOwn(PERMALINKS, which)) return this.permalink(which);
    return this.newest(BUILD_STATUSES, async (build) => (await this.builds.displayNameOf(build)) === which);
  }

  private permalink(id: string): Promise<Candidate | undefined> {
    const statuses = Object.hasOwn(PERMALINKS, id) ? PERMALINKS[id] : undefined;
    if (statuses) return this.newest(statuses, () => true);
    throw new StepFailure(
      `The fleet has no permalink ${quoted(id)} for copyArtifacts. Use one of ${Object.keys(PERMALINKS).join(', ')}.`,
    );
  }

  /** As in the plugin, each way up that leads to no build of the job falls back on its own. */
  private async upstream(selector: WrittenSelector, buildId: number): Promise<Candidate | undefined> {
    const found: Candidate[] = [];
    for (const cause of await this.builds.upstreamOf(buildId)) {
      this.count();
      const build = await (cause.jobId === this.builds.jobId
        ? this.ifPassing(cause)
        : this.upstream(selector, cause.id));
      if (build) found.push(build);
    }
    found.sort((a, b) => a.number - b.number);
    if (found.length > 0) return found.at(selector['upstreamFilterStrategy'] === 'UseNewest' ? -1 : 0);
    if (selector['allowUpstreamDependencies'] === 'true')
      throw new StepFailure(
        "copyArtifacts can't find an upstream build by fingerprints on the fleet. " +
          'Turn off "Allow upstream build whose artifacts feed into this build", or pass its number to specific().',
      );
    return selector['fallbackToLastSuccessful'] === 'true' ? this.newestPassing(['succeeded']) : undefined;
  }

  private newestPassing(statuses: readonly BuildStatus[], fits?: Test): Promise<Candidate | undefined> {
    return this.newest(statuses, async (build) => (await this.passes(build)) && (fits?.(build) ?? true));
  }

  private async newest(statuses: readonly BuildStatus[], fits: Test): Promise<Candidate | undefined> {
    for await (const build of this.builds.newestFirst(statuses)) {
      this.count();
      if (await fits(build)) return build;
    }
    return undefined;
  }

  private async ifPassing(build?: Candidate): Promise<Candidate | undefined> {
    return build && (await this.passes(build)) ? build : undefined;
  }

  private async passes(build: Candidate): Promise<boolean> {
    if (this.filter.length === 0) return true;
    // Jenkins compares the names of variables without case.
    const variables = new Map(
      [...(await this.builds.variablesOf(build))].map(([name, it]) => [name.toUpperCase(), it]),
    );
    this.unknownNames ??= this.filter.map(([name]) => name);
    this.unknownNames = this.unknownNames.filter((name) => !variables.has(name.toUpperCase()));
    return this.filter.every(([name, value]) => variables.get(name.toUpperCase()) === value);
  }

  private count(): void {
    if (++this.examined > MAX_EXAMINED)
      throw new StepFailure(
        `copyArtifacts found no match among ${counted(MAX_EXAMINED, 'build')}, and looks no further. ` +
          "Pass the build's number to specific().",
      );
  }
}

type Test = (build: Candidate) => boolean | Promise<boolean>;
