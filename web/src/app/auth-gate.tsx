import { Button } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { useCallback, useMemo, useState } from 'react';
import { connect, dataOf, statusOf } from '../api/client';
import { type Session, SessionContext } from '../api/session';
import type { Me } from '../api/types';
import { Failure, Loading } from '../ui/states';
import { useFilters } from './address';
import { Shell } from './shell';
import { SignIn } from './sign-in';
import { currentToken, forgetToken } from './token';
import { useWords } from './words';

const queries = new QueryClient({
  defaultOptions: {
    // A scheduler on this machine answers even when the browser thinks it is offline.
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && statusOf(error) === 0 },
    mutations: { networkMode: 'always' },
  },
});

type EndSession = (tokenRejected: boolean) => void;

function sessionOf(token: string, me: Me, tenant: string, endSession: EndSession): Session {
  return {
    me,
    tenant,
    seesAll: me.operator && tenant === me.tenant,
    api: connect(token, tenant === me.tenant ? undefined : tenant, () => endSession(true)),
    actIn: (other) => sessionOf(token, me, other, endSession),
    signOut: () => endSession(false),
  };
}

function SignedIn({ token, endSession }: { token: string; endSession: EndSession }) {
  const t = useWords();
  const { tenant } = useFilters();
  const {
    data: me,
    error,
    refetch,
  } = useQuery({
    queryKey: ['me'],
    queryFn: () => dataOf(connect(token, undefined, () => endSession(true)).GET('/api/v1/me')),
  });
  const session = useMemo(
    () => me && sessionOf(token, me, (me.operator && tenant?.toLowerCase()) || me.tenant, endSession),
    [token, me, tenant, endSession],
  );
  if (session)
    return (
      <SessionContext value={session}>
        <Shell />
      </SessionContext>
    );
  return (
    <main className="gate">
      {error ? <Failure error={error} retry={refetch} /> : <Loading />}
      {error && (
        <Button variant="default" onClick={() => endSession(false)}>
          {t.signOut}
        </Button>
      )}
    </main>
  );
}

/**
 * Shows the sign-in form until there is a token. The URL stays as it is, so a link leads to its page after signing in.
 */
export function AuthGate() {
  const [token, setToken] = useState(currentToken);
  const [tokenRejected, setTokenRejected] = useState(false);
  const change = useCallback((next: string | null) => {
    queries.clear();
    setToken(next);
  }, []);
  const endSession = useCallback<EndSession>(
    (rejected) => {
      // A late 401 for an earlier token must not end the session of the present token.
      if (rejected && currentToken() !== token) return;
      forgetToken();
      setTokenRejected(rejected);
      change(null);
    },
    [token, change],
  );
  const follow = () => currentToken() !== token && change(currentToken());
  useWindowEvent('hashchange', follow);
  useWindowEvent('storage', follow);
  return (
    <QueryClientProvider client={queries}>
      {token ? (
        <SignedIn key={token} token={token} endSession={endSession} />
      ) : (
        <SignIn tokenRejected={tokenRejected} onSignedIn={change} />
      )}
    </QueryClientProvider>
  );
}
