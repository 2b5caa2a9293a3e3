import { NativeSelect, Stack, TextInput } from '@mantine/core';
import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { dataOf } from '../../api/client';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Schemas } from '../../api/types';
import { oneOf } from '../../app/address';
import { useRoles } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { Dialog, Sheet } from '../../ui/actions';
import { Copyable, Page, Panel } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { Pill, Status } from '../../ui/status';
import { List, useIdPage } from '../../ui/table';
import { Tags } from '../../ui/links-and-tags';
import { When } from '../../ui/time';
import { useWords } from './words';

const ROLES = ['viewer', 'submitter', 'admin', 'enrolment'] as const;

/** An admin of the operators' own tenant is an operator. */
function useRoleName() {
  const [roles, { seesAll }] = [useRoles(), useSession()];
  return (role: (typeof ROLES)[number]) => roles[seesAll && role === 'admin' ? 'operator' : role];
}

function RoleFields() {
  const [t, roleName, { seesAll }] = [useWords(), useRoleName(), useSession()];
  const [chosen, setChosen] = useState('viewer');
  const roles = ROLES.filter((role) => seesAll || role !== 'enrolment').map((value) => ({
    value,
    label: roleName(value),
  }));
  return (
    <>
      <NativeSelect
        name="role"
        label={t.role}
        description={t.rolesHint}
        data={roles}
        value={chosen}
        onChange={(event) => setChosen(event.currentTarget.value)}
      />
      {(chosen === 'submitter' || chosen === 'admin') && (
        <TextInput name="groups" label={t.groups} description={t.groupsHint} />
      )}
      {chosen === 'enrolment' && (
        <TextInput
          required
          type="number"
          min={0}
          name="controllers"
          label={t.admits}
          description={t.admitsHint}
          defaultValue={1}
        />
      )}
    </>
  );
}

function NewToken() {
  const [t, c] = [useWords(), useCommon()];
  const [made, setMade] = useState<Schemas['NewTokenDto']>();
  const lifetimes = [30, 90, 365].map((count) => ({ value: `${count}d`, label: t.inDays({ count }) }));
  return (
    <>
      <Dialog
        primary
        needs="token.create"
        icon={Plus}
        label={t.newToken}
        title={t.newToken}
        confirm={t.create}
        run={async (api, entered) => {
          const body = {
            name: entered('name'),
            role: oneOf(ROLES, entered('role')) ?? 'viewer',
            groups: entered('groups')
              .split(/[,，]/)
              .flatMap((group) => group.trim() || []),
            controllers: entered('controllers') ? Number(entered('controllers')) : undefined,
            expiresIn: entered('expiresIn') || undefined,
          };
          setMade(await dataOf(api.POST('/api/v1/tokens', { body })));
        }}
      >
        <TextInput data-autofocus required name="name" label={c.name} description={t.tokenNameHint} />
        <RoleFields />
        <NativeSelect
          name="expiresIn"
          label={t.expires}
          defaultValue="90d"
          data={[...lifetimes, { value: '', label: t.never }]}
        />
      </Dialog>
      {made && (
        <Sheet opened title={t.madeToken({ name: made.name })} onClose={() => setMade(undefined)}>
          <Stack gap="sm">
            <p>{t.madeHint}</p>
            <Copyable text={made.token} />
          </Stack>
        </Sheet>
      )}
    </>
  );
}

export function TokensPage() {
  const [t, c, roleName, { me, tenant }] = [useWords(), useCommon(), useRoleName(), useSession()];
  const query = useIdPage();
  const tokens = useData(['tokens', query], (api) => api.GET('/api/v1/tokens', { params: { query } }));
  return (
    <Page title={c.tokens} lead={t.tokensLead({ tenant })} actions={<NewToken />}>
      <Panel>
        <List
          query={tokens}
          label={c.tokens}
          rowKey={({ id }) => id}
          empty={
            <Empty icon={KeyRound} title={t.noTokens}>
              {t.noTokensHint}
            </Empty>
          }
          columns={[
            {
              title: c.name,
              cell: ({ id, name }) => (
                <>
                  <span className="strong">{name}</span> {id === me.tokenId && <Pill tone="busy">{t.yours}</Pill>}
                </>
              ),
            },
            {
              title: t.role,
              cell: ({ role, controllers, admitted }) => (
                <>
                  {roleName(role)}
                  {controllers !== null && (
                    <div className="small muted">{t.admitted({ admitted: admitted ?? 0, controllers })}</div>
                  )}
                </>
              ),
            },
            { title: t.groups, minor: true, cell: ({ groups }) => <Tags tags={groups} /> },
            { title: c.status, cell: ({ state }) => <Status code={state} /> },
            { title: c.created, minor: true, cell: ({ createdAt }) => <When at={createdAt} /> },
            {
              title: t.expires,
              minor: true,
              cell: ({ expiresAt, revokedAt }) => (revokedAt ? null : expiresAt ? <When at={expiresAt} /> : t.never),
            },
            {
              title: c.actions,
              untitled: true,
              end: true,
              cell: ({ id, name, state }) =>
                state === 'active' && (
                  <Dialog
                    small
                    danger
                    needs="token.revoke"
                    label={t.revoke}
                    subject={name}
                    title={t.revokeTitle({ name })}
                    run={(api) => api.DELETE('/api/v1/tokens/{id}', { params: { path: { id } } })}
                  >
                    <p>{t.revokeHint}</p>
                  </Dialog>
                ),
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
