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

type Leave = (thrownOut: boolean) => void;

function sessionOf(token: string, me: Me, tenant: string, leave: Leave): Session {
  return {
    me,
    tenant,
    seesAll: me.operator && tenant === me.tenant,
    api: connect(token, tenant === me.tenant ? undefined : tenant, () => leave(true)),
    actIn: (other) => sessionOf(token, me, other, leave),
    signOut: () => leave(false),
  };
}

function SignedIn({ token, leave }: { token: string; leave: Leave }) {
  const t = useWords();
  const { tenant } = useFilters();
  const {
    data: me,
    error,
    refetch,
  } = useQuery({
    queryKey: ['me'],
    queryFn: () => dataOf(connect(token, undefined, () => leave(true)).GET('/api/v1/me')),
  });
  const session = useMemo(
    () => me && sessionOf(token, me, (me.operator && tenant?.toLowerCase()) || me.tenant, leave),
    [token, me, tenant, leave],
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
        <Button variant="default" onClick={() => leave(false)}>
          {t.signOut}
        </Button>
      )}
    </main>
  );
}

/** Lets in whoever has a token. The address stays as it is, so a link leads to its page after signing in. */
export function Gate() {
  const [token, setToken] = useState(currentToken);
  const [thrownOut, setThrownOut] = useState(false);
  const change = useCallback((next: string | null) => {
    queries.clear();
    setToken(next);
  }, []);
  const leave = useCallback<Leave>(
    (thrown) => {
      // A late answer to an earlier token must not end the next one's session.
      if (thrown && currentToken() !== token) return;
      forgetToken();
      setThrownOut(thrown);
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
        <SignedIn key={token} token={token} leave={leave} />
      ) : (
        <SignIn thrownOut={thrownOut} onSignedIn={change} />
      )}
    </QueryClientProvider>
  );
}
