import { expectOwnCommit, expectRerunsOfFirstCommit } from '../stories/commits';
import { simulatedRepositories } from '../stories/repositories';
import { startScheduler } from '../support/scheduler';

async function fleet() {
  const [api, { options, newRepository }] = [await startScheduler(), simulatedRepositories()];
  const add = (name: string) => api.addController(name, { ...options, executors: 4 });
  return { api, newRepository, add, first: await add('one') };
}

describe("a build's commit", () => {
  it("is that of the job's own repository", async () => {
    const { api, newRepository } = await fleet();
    await expectOwnCommit(api, newRepository);
  });

  it("is its first attempt's in a rerun, though the branch has moved on", async () => {
    const { api, newRepository, add, first } = await fleet();
    await expectRerunsOfFirstCommit(api, newRepository, () => Promise.all([first.crash(), add('two')]));
  });
});
