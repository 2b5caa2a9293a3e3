import { expectMissingPermissionNamed, INPUT_STORIES } from '../stories/inputs';
import { startScheduler } from '../support/scheduler';

describe('an input step', () => {
  it.each(Object.entries(INPUT_STORIES))('%s', async (_, expectStory) => {
    const api = await startScheduler();
    await api.addController('one');
    await expectStory(api);
  });

  it("names the permission that the scheduler's Jenkins user lacks", async () => {
    const api = await startScheduler();
    await api.addController('one', { deny: ['Overall/Administer'] });
    await expectMissingPermissionNamed(api);
  });
});
