import { useDidUpdate } from '@mantine/hooks';
import { FlaskConical } from 'lucide-react';
import { Component, type ReactNode, Suspense, useRef } from 'react';
import { useLocation } from 'wouter';
import { useSession } from '../api/session';
import { Failure, Loading } from '../ui/states';
import { Routes } from './routes';
import { Sidebar } from './sidebar';
import { StandbyNotice } from './standby-notice';
import { useWords } from './words';

/** Catches a page that can't be drawn, as when an upgrade has replaced the files that it loads. */
class PageErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}

export function Shell() {
  const t = useWords();
  const { me } = useSession();
  const main = useRef<HTMLElement>(null);
  // The tabs of a build, a job or the reports are one page.
  const page = /^\/(?:(?:builds|jobs|controllers)\/)?[^/]*/.exec(useLocation()[0])?.[0];
  useDidUpdate(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);
  return (
    <div className="shell">
      <div className="rail">
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          {t.skip}
        </button>
        <Sidebar />
      </div>
      <main ref={main} tabIndex={-1}>
        {me.demo && (
          <p className="demo-label">
            <FlaskConical size={14} />
            {t.demo}
          </p>
        )}
        <div className="content">
          <StandbyNotice />
          <PageErrorBoundary key={page}>
            <Suspense fallback={<Loading />}>
              <Routes />
            </Suspense>
          </PageErrorBoundary>
        </div>
      </main>
    </div>
  );
}
