import { historyWindow } from '../../../builds/history/history-window';
import { type SourceBuild, sourceBuild } from '../../../builds/history/source-build';
import type { RunOrigin } from '../../../jenkins/client/history-calls';
import { withinBytes } from '../../../jenkins/client/run-details';
import { executionPath } from '../../../jenkins/syntax/job-name';
import { KB, MB } from '../../../platform/util/sizes';
import type { LiveJenkinsSource } from './live-jenkins-source';

/** Once the builds have used this much of the request, the others go without their changes and values. */
const WHOLE_BYTES = MB;
const SLIM_DESCRIPTION = 2 * KB;

function causesOf({ causes }: RunOrigin): SourceBuild['details']['causes'] {
  return causes.flatMap(({ _class = '', userId }): SourceBuild['details']['causes'] => {
    if (userId) return [{ type: 'user', name: userId }];
    if (_class.endsWith('TimerTriggerCause')) return [{ type: 'timer' }];
    return /SCMTriggerCause$|PushCause$/.test(_class) ? [{ type: 'push' }] : [];
  });
}

type Details = SourceBuild['details'];

const bytesOf = (details: Details) => Buffer.byteLength(JSON.stringify(details));

const slim = (details: Details): Details => ({
  ...withinBytes(details, 0),
  git: details.git.map(({ urls, last }) => {
    const { branch } = last;
    return { urls, last, branches: branch ? [{ ...last, branch }] : [], partial: true };
  }),
  description: details.description?.slice(0, SLIM_DESCRIPTION) ?? null,
  configurations: [],
  parameters: {},
});

/** The builds at the source that the job's next build would have seen there. */
export async function readSourceBuilds(source: LiveJenkinsSource, job: string): Promise<SourceBuild[]> {
  const window = historyWindow(await source.ask(({ history }) => history.results(job)));
  const lastSuccess = window.find(({ result }) => result === 'SUCCESS');
  const builds: SourceBuild[] = [];
  let room = WHOLE_BYTES;
  // The git plugin goes by the last build and the last success, so those come first.
  for (const { number, result } of new Set([...window.slice(0, 1), ...(lastSuccess ? [lastSuccess] : []), ...window])) {
    const run = await source.ask(({ history }) => history.details({ job, number }));
    if (!run?.details) continue;
    const url = `${source.address}${executionPath({ job, number })}/`;
    const whole = { ...run.details, url, parameters: run.parameters, causes: causesOf(run) };
    const fitting = [whole, withinBytes(whole, 0)].find((it) => bytesOf(it) <= room);
    room -= fitting ? bytesOf(fitting) : 0;
    const details = fitting ?? slim(whole);
    const { data } = sourceBuild.safeParse({ number, result, details });
    if (data) builds.push(data);
  }
  return builds;
}
