import { Button, Group, Stack } from '@mantine/core';
import { useTimeout } from '@mantine/hooks';
import { MessageCircleQuestion } from 'lucide-react';
import { useState } from 'react';
import { useChange, useData } from '../../api/hooks';
import type { Build, Schemas } from '../../api/types';
import { useFormats } from '../../i18n/format';
import { Action } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Notice, Refused } from '../../ui/states';
import { ParameterFields, type Values, valuesToSend } from './parameter-fields';
import { useWords } from './words';

function PendingInput({ id, input }: { id: number; input: Schemas['InputPage']['items'][number] }) {
  const t = useWords();
  const { mayAnswer, submitters, problem } = input;
  const [values, setValues] = useState<Values>(new Map());
  // The next input appears where the last one was, and must not get a click that was aimed at the last one.
  const [justShown, setJustShown] = useState(true);
  useTimeout(() => setJustShown(false), 1000, { autoInvoke: true });
  const params = { path: { id, input: input.id } };
  const body = { parameters: valuesToSend(input.parameters, values) };
  const proceed = useChange((api) => api.POST('/api/v1/builds/{id}/inputs/{input}/proceed', { params, body }));
  return (
    <Notice icon={MessageCircleQuestion} title={mayAnswer ? t.input : t.inputReadOnly}>
      <form
        aria-label={input.message}
        onSubmit={(event) => {
          event.preventDefault();
          proceed.mutate();
        }}
      >
        <Stack gap="sm" maw="36rem">
          <p className="lines">{input.message}</p>
          {submitters.length > 0 && <p className="small">{t.inputFor({ who: submitters.join(', ') })}</p>}
          {problem && (
            <Notice tone="bad" title={t.inputBlocked}>
              {problem}
            </Notice>
          )}
          {mayAnswer && (
            <>
              <ParameterFields
                parameters={input.parameters}
                values={values}
                onChange={setValues}
                error={proceed.error}
              />
              <Refused error={proceed.error} />
              <fieldset className="answer-buttons" disabled={justShown}>
                <Group gap="xs">
                  <Button type="submit" loading={proceed.isPending}>
                    {input.ok === 'Proceed' ? t.proceed : input.ok}
                  </Button>
                  <Action
                    needs="build.input.abort"
                    label={t.reject}
                    run={(api) => api.POST('/api/v1/builds/{id}/inputs/{input}/abort', { params })}
                  />
                </Group>
              </fieldset>
            </>
          )}
        </Stack>
      </form>
    </Notice>
  );
}

/**
 * The inputs that a build waits for. If its controller is unavailable, this shows nothing: the build's own state says
 * why.
 */
export function Inputs({ id }: { id: number }) {
  const { data } = useData(
    ['inputs', id],
    (api) => api.GET('/api/v1/builds/{id}/inputs', { params: { path: { id } } }),
    { every: 2000 },
  );
  return data?.items.map((input) => <PendingInput key={input.id} id={id} input={input} />);
}

export function Answers({ answers }: Pick<Build, 'answers'>) {
  const [t, format] = [useWords(), useFormats()];
  if (answers.length === 0) return null;
  return (
    <Panel title={t.answers} padded>
      <Stack gap="xs">
        {answers.map(({ input, message, answer, by, at }) => (
          <div key={input}>
            <p className="lines">{message}</p>
            <p className="small muted wrap">
              {(answer === 'proceed' ? t.approvedBy : t.rejectedBy)({ who: by, when: format.dateTime(at) })}
            </p>
          </div>
        ))}
      </Stack>
    </Panel>
  );
}
