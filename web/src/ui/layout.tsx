import { Button, CopyButton, Group } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useCommon } from '../i18n/common';

interface PageProps {
  title: string;
  above?: ReactNode;
  badges?: ReactNode;
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, above, badges, lead, actions, children }: PageProps) {
  useDocumentTitle(`${title} · Jenkins Scheduler`);
  return (
    <>
      <div className="page-head">
        <div>
          {above && <div className="small muted wrap">{above}</div>}
          <Group gap="xs">
            <h1>{title}</h1>
            {badges}
          </Group>
          {lead && <div className="muted wrap">{lead}</div>}
        </div>
        {actions && <Group gap="xs">{actions}</Group>}
      </div>
      {children}
    </>
  );
}

interface PanelProps {
  title?: string;
  hint?: string;
  aside?: ReactNode;
  padded?: boolean;
  children: ReactNode;
}

export function Panel({ title, hint, aside, padded, children }: PanelProps) {
  return (
    <section className="panel" aria-label={title}>
      {title && (
        <div className="panel-head">
          <div>
            <h2>{title}</h2>
            {hint && <p className="small muted">{hint}</p>}
          </div>
          {aside && <Group gap="xs">{aside}</Group>}
        </div>
      )}
      {padded ? <div className="padded">{children}</div> : children}
    </section>
  );
}

/** Each tab has an address, so it is a link. */
export function Tabs({ tabs, current }: { tabs: [href: string, label: string][]; current: string }) {
  return (
    <nav className="tabs" aria-label={useCommon().views}>
      {tabs.map(([href, label]) => (
        <Link key={href} href={href} className="tab" aria-current={href === current ? 'page' : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Code({ children }: { children: ReactNode }) {
  return (
    <pre className="code" tabIndex={0}>
      {children}
    </pre>
  );
}

export function Copyable({ text }: { text: string }) {
  const c = useCommon();
  return (
    <div className="command">
      <Code>{text}</Code>
      <CopyButton value={text}>
        {({ copied, copy }) =>
          // Browsers offer the clipboard only over HTTPS and on localhost.
          isSecureContext && (
            <Button variant="default" size="xs" onClick={copy}>
              {copied ? c.copied : c.copy}
            </Button>
          )
        }
      </CopyButton>
    </div>
  );
}

export const SeeAll = ({ href }: { href: string }) => <Link href={href}>{useCommon().seeAll}</Link>;
