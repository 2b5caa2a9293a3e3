import { inside, letGo } from '../locks/helpers';
import { accessTo, bodyOf } from '../support/api';
import { pipeline } from '../support/job-xml';
import { noConcurrency, properties } from '../support/order-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

// Unlike the twin tests, this needs no Milestone plugin, and so also runs on the oldest Jenkins.
it('supersedes a build by a milestone and by abortPrevious, which it cannot swallow into a success', async () => {
  const [api, jenkins] = await Promise.all([startScheduler(), RealJenkins.start({ executors: 4 })]);
  bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
  const waits = "try { input 'Go' } catch (error) { echo 'swallowed' }";
  const jobs = {
    milestone: pipeline(`milestone 1; ${waits}; milestone 2; echo 'deploys'`),
    previous: pipeline(waits, properties(noConcurrency(true))),
  };
  const ended = ({ id }: { id: number }) =>
    slowly(async () => {
      const build = await api.read(`/builds/${id}`);
      return build.finishedAt && build;
    });
  for (const [job, xml] of Object.entries(jobs)) {
    await api.saveJob(job, xml, { warmUp: 0 });
    const older = await api.submit(job);
    await inside(api, older, slowly);
    const newer = await api.submit(job);
    await inside(api, newer, slowly);
    if (job === 'previous') await ended(older);
    await letGo(api, newer, slowly);
    expect([await ended(older), await ended(newer)]).toMatchObject([{ status: 'aborted' }, { status: 'succeeded' }]);
    const log = await api.log(older);
    expect(log).toMatch(/\nswallowed[^]*Finished: NOT_BUILT/);
    expect(log).toMatch(/Superseded by (milestone)?#2/);
    expect(log).not.toContain('\ndeploys');
  }
});
