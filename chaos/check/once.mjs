// Promise 2: an attempt is triggered at most once, and a `never` build is sent again only if it provably never started.
import { groupBy } from './group-by.mjs';
import { violation } from './rules.mjs';

const MAX_LOSSES = 3;

/** The chaos run gives a proxy's answers the statuses 200, 502 and 504, so these are Jenkins' own. */
const refusedByJenkins = ({ status }) => (status >= 400 && status <= 500) || status === 503;

const places = (items) => items.map(({ controller }) => controller).join(', ');

function* serialOverlaps(builds) {
  const runs = builds.flatMap((build) =>
    build.attempts.flatMap((attempt) => attempt.executions.map((execution) => ({ ...execution, build, of: attempt }))),
  );
  let holder;
  for (const run of runs.filter(({ replay }) => !replay).sort((a, b) => a.startedAt - b.startedAt)) {
    // A build holds its job until it ends, or is given up as lost.
    const until = run.of.status === 'lost' ? Math.min(run.until, run.of.to) : run.until;
    if (run.startedAt < Math.min(holder?.until, until))
      yield violation('serial-overlap', run.build, `it ran beside build ${holder.id}`);
    if (!(holder?.until > until)) holder = { id: run.build.id, until };
  }
}

export function* checkOnce({ builds }) {
  for (const build of builds) {
    const { triggers, attempts, policy } = build;
    const executions = build.executions.filter(({ replay }) => !replay);
    const repeated = [triggers, executions]
      .flatMap((items) => [...groupBy(items, ({ attempt }) => attempt).values()])
      .find((same) => same.length > 1);
    if (repeated) yield violation('triggered-twice', build, `attempt ${repeated[0].attempt} on ${places(repeated)}`);

    const lost = attempts.filter(({ status }) => status === 'lost');
    if (policy.onLoss === 'rerun') {
      if (lost.length > MAX_LOSSES) yield violation('too-many-attempts', build, `it was lost on ${places(lost)}`);
      if (build.final?.status === 'lost' && lost.length < MAX_LOSSES)
        yield violation('lost-without-cause', build, `it was given up after ${lost.length} losses`);
    } else if (executions.length > 1) yield violation('never-ran-twice', build, `it ran on ${places(executions)}`);
    else if (!triggers.slice(0, -1).every(refusedByJenkins))
      yield violation('never-sent-twice', build, `its triggers got ${triggers.map(({ status }) => status).join(', ')}`);
  }
  const serial = builds.filter(({ policy }) => policy.serial);
  for (const ofJob of groupBy(serial, ({ job }) => job).values()) yield* serialOverlaps(ofJob);
}
