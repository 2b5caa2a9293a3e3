import { Group, Stack } from '@mantine/core';
import { useData } from '../../api/hooks';
import { type OperationId, useMayCall } from '../../api/session';
import { Copyable, Panel } from '../../ui/layout';
import { Pill, Status } from '../../ui/status';
import { useWords } from './words';

const CONNECT = `export JSCHED_URL=${document.baseURI.slice(0, -1)} JSCHED_TOKEN=your-token\ncommand -v jsched || jsched() { node dist/main.js "$@"; }`;
const REGISTER =
  'export JENKINS_TOKEN=your-api-token\njsched controllers register ci-1 https://jenkins.example.com -u your-user --token-env JENKINS_TOKEN';

interface Step {
  title: string;
  hint?: string;
  command: string;
  done?: boolean;
  needs?: [route: OperationId, otherwise: string];
}

/** The commands to get started with. They show until there is a controller and a build. */
export function FirstSteps({ controllers }: { controllers: number }) {
  const [t, may] = [useWords(), useMayCall()];
  const params = { query: { limit: 1 } };
  const every = (read?: { items: unknown[] }) => (read?.items.length ? false : 2000);
  const job = useData(['any job'], (api) => api.GET('/api/v1/dashboard/jobs', { params }), { every }).data?.items;
  const build = useData(['any build'], (api) => api.GET('/api/v1/dashboard/builds', { params }), { every }).data?.items;
  if (!job || !build || (controllers > 0 && build.length > 0)) return null;
  const steps: Step[] = [
    ...(may('build.submit') ? [{ title: t.connect, command: CONNECT }] : []),
    {
      title: t.register,
      hint: t.registerHint,
      command: REGISTER,
      done: controllers > 0,
      needs: ['controller.save', t.askOperator],
    },
    {
      title: t.save,
      hint: t.saveHint,
      command: 'jsched jobs save hello config.xml',
      done: job.length > 0,
      needs: ['job.save', t.askAdmin],
    },
    {
      title: t.run,
      hint: t.runHint,
      command: 'jsched build hello --follow',
      done: build.length > 0,
      needs: ['build.submit', t.askSubmitter],
    },
  ];
  return (
    <Panel title={t.firstSteps} hint={may('build.submit') ? t.firstStepsHint : undefined}>
      <ol className="rows">
        {steps.map(({ title, hint, command, done, needs }, index) => {
          const barred = needs && !may(needs[0]) ? needs[1] : undefined;
          return (
            <Stack component="li" key={title} gap={6}>
              <Group gap="xs">
                <Pill tone="busy">{index + 1}</Pill>
                <h3>{title}</h3>
                {done && <Status code="done" />}
              </Group>
              {!done && (barred ?? hint) && <p className="muted">{barred ?? hint}</p>}
              {!done && !barred && <Copyable text={command} />}
            </Stack>
          );
        })}
      </ol>
    </Panel>
  );
}
