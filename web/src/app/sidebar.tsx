import { ActionIcon, Burger, Group, NativeSelect } from '@mantine/core';
import {
  Bell,
  BookOpen,
  Building2,
  ChartColumn,
  Hammer,
  KeyRound,
  LayoutGrid,
  ListOrdered,
  Lock,
  LogOut,
  type LucideIcon,
  ScrollText,
  Server,
  Workflow,
} from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import { readFirstItems, useData, useOpenAlerts } from '../api/hooks';
import { type OperationId, SessionContext, useMayCall, useSession } from '../api/session';
import { useRoles } from '../i18n/codes';
import { useCommon } from '../i18n/common';
import { Pill } from '../ui/status';
import { hrefOf, setFilters } from './address';
import logo from './logo.svg';
import { Preferences } from './preferences';
import { useWords } from './words';

const SECTIONS = [
  [
    ['overview', LayoutGrid, 'dashboard.slots'],
    ['queue', ListOrdered, 'queue.lanes'],
    ['builds', Hammer, 'dashboard.builds'],
    ['jobs', Workflow, 'dashboard.jobs'],
    ['locks', Lock, 'lock.list'],
    ['controllers', Server, 'dashboard.slots'],
    ['reports', ChartColumn, 'dashboard.builds'],
  ],
  [
    ['alerts', Bell, 'alert.list'],
    ['tenants', Building2, 'tenant.list'],
    ['tokens', KeyRound, 'token.list'],
    ['audit', ScrollText, 'audit.list'],
  ],
] as const satisfies [string, LucideIcon, OperationId][][];

function Sections({ onGo }: { onGo: () => void }) {
  const [t, c, may] = [useWords(), useCommon(), useMayCall()];
  const current = useLocation()[0].split('/')[1] || 'overview';
  const alerts = useOpenAlerts(may('alert.list')).data?.items.length ?? 0;
  const groups = SECTIONS.map((group) => group.filter(([, , needs]) => may(needs))).filter(({ length }) => length > 0);
  return (
    <nav aria-label={t.sections}>
      {groups.map((group, index) => (
        <ul key={index}>
          {group.map(([name, Icon]) => (
            <li key={name}>
              <Link
                href={name === 'overview' ? '/' : `/${name}`}
                className="menu-link"
                aria-current={name === current ? 'page' : undefined}
                onClick={onGo}
              >
                <Icon size={17} />
                {c[name]}
                {name === 'alerts' && alerts > 0 && <Pill tone="bad">{alerts}</Pill>}
              </Link>
            </li>
          ))}
        </ul>
      ))}
    </nav>
  );
}

function TenantChoice({ chosen }: { chosen: string }) {
  const [t, c, { me }] = [useWords(), useCommon(), useSession()];
  const { data } = useData(['tenant names'], (api) =>
    readFirstItems(Infinity, (query) => api.GET('/api/v1/tenants', { params: { query } })),
  );
  const names = new Set([me.tenant, ...(data?.items ?? []).map(({ name }) => name), chosen]);
  return (
    <NativeSelect
      aria-label={c.tenant}
      leftSection={<Building2 size={15} />}
      value={chosen}
      data={[...names].map((name) => ({ value: name, label: name === me.tenant ? t.allTenants : name }))}
      onChange={({ target }) => setFilters({ tenant: target.value === me.tenant ? null : target.value })}
    />
  );
}

export function Sidebar() {
  const [t, roles] = [useWords(), useRoles()];
  const { me, tenant, actIn, signOut } = useSession();
  const [open, setOpen] = useState(false);
  return (
    <header className="sidebar">
      <div className="brand-row">
        <Link href="/" className="brand">
          <img src={logo} alt="" width={26} height={26} />
          Jenkins Scheduler
        </Link>
        <Burger
          hiddenFrom="md"
          size="sm"
          opened={open}
          aria-expanded={open}
          aria-label={t.menu}
          onClick={() => setOpen(!open)}
        />
      </div>
      <div className="menu" data-open={open}>
        {/* In the operator's own tenant, so that there is a way out of one that doesn't exist. */}
        <SessionContext value={actIn(me.tenant)}>
          {me.operator && <TenantChoice chosen={tenant} />}
          <Sections onGo={() => setOpen(false)} />
        </SessionContext>
        <div className="account">
          <div className="strong clip" title={me.name}>
            {me.name}
          </div>
          <div className="small muted">{roles[me.operator ? 'operator' : me.role]}</div>
          <Group gap={4} mt="xs" wrap="nowrap">
            <Preferences />
            <ActionIcon
              component="a"
              href={hrefOf('/docs')}
              variant="default"
              size={30}
              aria-label={t.apiDocs}
              title={t.apiDocs}
            >
              <BookOpen size={15} />
            </ActionIcon>
            <ActionIcon variant="default" size={30} aria-label={t.signOut} title={t.signOut} onClick={signOut}>
              <LogOut size={15} />
            </ActionIcon>
          </Group>
        </div>
      </div>
    </header>
  );
}
