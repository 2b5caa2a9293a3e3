import { isScalar, parseAllDocuments, type Tags } from 'yaml';
import { z } from 'zod';
import { likelyYamlMistake, ODD_SPACE } from '../../../platform/text/yaml-mistakes';

const MAX_CHARACTERS = 100_000;
const LABEL_PREFIX = 'jenkins-scheduler/';
/** Only pods that have this label, with this installation's id, are ever read or deleted. */
export const INSTALLATION_LABEL = `${LABEL_PREFIX}installation`;

const TEXT = 'must be text; put it in quotes';
const texts = z.record(z.string(), z.string(TEXT));

const container = z.looseObject({
  name: z.string(),
  image: z.string(),
  ports: z.array(z.looseObject({ containerPort: z.int(), name: z.string().optional() })).optional(),
  env: z.array(z.looseObject({ name: z.string(), value: z.string(TEXT).optional() })).optional(),
});

/** Only the fields that we read or add to. Kubernetes validates the rest. */
const template = z
  .strictObject({
    apiVersion: z.string().optional(),
    kind: z.literal('Pod', 'must be Pod; of a Deployment, give what is under spec.template').optional(),
    metadata: z
      .looseObject({
        labels: texts
          .refine((labels) => !Object.keys(labels).some((key) => key.startsWith(LABEL_PREFIX)), {
            error: `must leave those that begin with ${LABEL_PREFIX} to the scheduler`,
          })
          .optional(),
        annotations: texts.optional(),
      })
      .optional(),
    spec: z.looseObject({ containers: z.array(container).min(1) }),
    // Ignored, so that the output of kubectl can serve as a template.
    status: z.unknown().optional(),
  })
  .transform(({ metadata: { labels = {}, annotations = {} } = {}, spec }) => ({
    metadata: { labels, annotations },
    spec,
  }));

export type PodTemplate = z.output<typeof template>;

/** YAML as kubectl reads it: a file mode such as 0440 is octal, and a date stays as it was written. */
const DIALECT = {
  version: '1.1',
  customTags: (tags: Tags) => tags.filter((it) => typeof it === 'string' || !it.tag.endsWith(':timestamp')),
} as const;

function parsed(given: string | object, context: z.RefinementCtx): unknown {
  const refuse = (message: string) => context.addIssue({ code: 'custom', message });
  if (JSON.stringify(given).length > MAX_CHARACTERS) return refuse('is over the limit of 100,000 characters');
  if (typeof given !== 'string') return given;
  const lines = given.split('\n');
  const documents = parseAllDocuments(given.replace(/^\uFEFF/, ''), DIALECT).filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  const [first] = documents;
  if (!first || documents.length > 1) return refuse('must hold one pod');
  const [error] = first.errors;
  if (error) {
    const line = error.linePos?.[0].line ?? 1;
    // The library's message goes on to quote the file, which may hold a secret.
    const fault = `is not valid YAML: ${error.message.split(' at line')[0]} (line ${line})`;
    return refuse([fault, likelyYamlMistake(lines[line - 1])?.replace(/\.$/, '')].filter(Boolean).join('. '));
  }
  try {
    const value: unknown = JSON.parse(JSON.stringify(first.toJS()));
    const odd = lines.findIndex((line) => ODD_SPACE.test(line));
    if (odd < 0 || template.safeParse(value).success) return value;
    return refuse(`holds a no-break or full-width space on line ${odd + 1}; use a plain one`);
  } catch (fault) {
    return refuse(`is not valid YAML: ${(fault as Error).message.split('\n')[0]}`);
  }
}

export const templateInput = z
  .union([z.string(), z.record(z.string(), z.unknown())], 'must be a pod, as an object or as YAML text')
  .transform(parsed)
  .pipe(template);

export interface PodIdentity {
  installation: string;
  pool: string;
  name: string;
  controller: string;
  token: string;
  schedulerUrl: string;
}

/** The manifest of one pod. Its Jenkins container is told all that the hook needs to join. */
export function podManifestOf({ metadata, spec }: PodTemplate, identity: PodIdentity): object {
  const jenkins = spec.containers.find(({ name }) => name === 'jenkins') ?? spec.containers[0];
  const { env: own = [], ports = [] } = jenkins ?? {};
  const port = (ports.find(({ name }) => name === 'http') ?? ports[0])?.containerPort ?? 8080;
  const defaults = [
    // First, as a variable can only refer to those before it.
    { name: 'JSCHED_POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    { name: 'JSCHED_CONTROLLER_URL', value: `http://$(JSCHED_POD_IP):${port}` },
    { name: 'JSCHED_URL', value: identity.schedulerUrl },
  ];
  const fixed = [
    { name: 'JSCHED_CONTROLLER_NAME', value: identity.controller },
    { name: 'JSCHED_ENROLMENT_TOKEN', value: identity.token },
    // A token file would win, and the pod would join outside its pool. Empty would leave the path that a hook has built in.
    { name: 'JSCHED_ENROLMENT_TOKEN_FILE', value: ' ' },
  ];
  const notIn = (others: { name: string }[]) => (variable: { name: string }) =>
    !others.some(({ name }) => name === variable.name);
  const env = [...defaults.filter(notIn(own)), ...own.filter(notIn(fixed)), ...fixed];
  const ours = { [INSTALLATION_LABEL]: identity.installation, [`${LABEL_PREFIX}pool`]: identity.pool };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name: identity.name, labels: { ...metadata.labels, ...ours } },
    spec: {
      // Every build could read it.
      automountServiceAccountToken: false,
      ...spec,
      containers: spec.containers.map((each) => (each === jenkins ? { ...each, env } : each)),
    },
  };
}
