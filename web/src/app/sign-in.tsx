import { Button, Checkbox, Group, Stack, TextInput } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { connect, dataOf, Refusal, statusOf } from '../api/client';
import { Notice, Refused } from '../ui/states';
import logo from './logo.svg';
import { Preferences } from './preferences';
import { keepToken, looksLikeToken } from './token';
import { useWords } from './words';

export function SignIn({ tokenRejected, onSignedIn }: { tokenRejected: boolean; onSignedIn: (token: string) => void }) {
  const t = useWords();
  const [entered, setEntered] = useState('');
  const [remember, setRemember] = useState(true);
  useDocumentTitle(`${t.signIn} · Jenkins Scheduler`);
  const check = useMutation({
    async mutationFn(token: string) {
      if (!looksLikeToken(token)) throw new Refusal(401);
      const { role } = await dataOf(connect(token).GET('/api/v1/me'));
      if (role === 'enrolment') throw new Error(t.enrolmentToken);
      keepToken(token, remember);
      onSignedIn(token);
    },
  });
  const wrong = statusOf(check.error) === 401;
  return (
    <main className="gate">
      <Stack align="center" gap={4}>
        <img src={logo} alt="" width={48} height={48} />
        <h1>Jenkins Scheduler</h1>
        <p className="muted">{t.pitch}</p>
      </Stack>
      <form
        className="panel"
        onSubmit={(event) => {
          event.preventDefault();
          check.mutate(entered.trim());
        }}
      >
        <Stack p="lg">
          {tokenRejected && check.isIdle && (
            <div role="alert">
              <Notice tone="warn" title={t.signedOut}>
                {t.wrongToken}
              </Notice>
            </div>
          )}
          <TextInput
            type="password"
            label={t.token}
            description={t.tokenHint}
            inputWrapperOrder={['label', 'input', 'error', 'description']}
            autoComplete="current-password"
            autoFocus
            required
            withAsterisk={false}
            value={entered}
            error={wrong && t.wrongToken}
            errorProps={{ role: 'alert' }}
            onChange={({ target }) => setEntered(target.value)}
          />
          <Checkbox label={t.remember} checked={remember} onChange={({ target }) => setRemember(target.checked)} />
          {!wrong && <Refused error={check.error} />}
          <Button type="submit" loading={check.isPending}>
            {t.signIn}
          </Button>
        </Stack>
      </form>
      <Group justify="center" gap="xs">
        <Preferences />
      </Group>
    </main>
  );
}
