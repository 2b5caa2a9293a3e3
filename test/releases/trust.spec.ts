import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { eventually } from '../support/until';
import { upgradeFrom } from './upgrade';

it("keeps ee44891's tenants sharing, with an alert, and lets its enrolment tokens admit no more", async () => {
  const { api: server, notes, lead } = await upgradeFrom('ee44891');
  const api = new Api(server.url, notes.tokens.operator);
  expect((await api.read('/tenants')).items).toMatchObject([
    { name: 'closed', shared: true, sharingConfirmed: false },
    { name: 'default', shared: true, sharingConfirmed: true },
    { name: 'shop', shared: true, sharingConfirmed: false },
  ]);
  expect(bodyOf(await api.put('/tenants/new', {}))).toMatchObject({ shared: false });
  const stolen = new Api(api.url, notes.enrolments[0].token);
  expect(bodyOf(await stolen.put('/controllers/rogue', accessTo(await startJenkins())))).toMatchObject({
    approved: false,
  });
  lead();
  await eventually(async () =>
    expect((await api.read('/alerts?state=open&kind=tenant.sharing')).items).toContainEqual(
      expect.objectContaining({ detail: expect.stringMatching(/^It shares .*hooked.* with closed, default,/) }),
    ),
  );
});
