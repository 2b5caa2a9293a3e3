import { chooseSide } from './choose-side';
import { proposeRequires } from './propose-requires';

it.each<[string | null, string, object | undefined]>([
  ['jdk', 'JDK8', { jdk: '8' }],
  ['jdk', 'jdk1.8.0_292', { jdk: '8' }],
  ['jdk', 'x64 OpenJDK-17.0.2', { jdk: '17' }],
  ['jdk', '64位 JDK 11', { jdk: '11' }],
  ['jdk', 'Default', { jdk: '*' }],
  ['maven', 'apache-maven-3.9.6', { maven: '3.9.6' }],
  ['maven', 'maven339', { maven: '*' }],
  ['nodejs', 'Node 20.x', { node: '20' }],
  ['go', 'go1.20', { go: '1.20' }],
  [null, 'M3', { maven: '3' }],
  [null, 'Gradle 8.5', { gradle: '8.5' }],
  [null, 'Antivirus 2', undefined],
  ['sonar', 'Sonar for Maven 4', undefined],
])('proposes for the %s installation %s', (kind, name, tools) =>
  expect(proposeRequires([{ kind, name }]).tools).toEqual(tools),
);

it('proposes any version of a tool that is used in two', () => {
  const installations = ['jdk8', 'jdk17'].map((name) => ({ kind: 'jdk', name }));
  expect(proposeRequires(installations)).toEqual({
    tools: { jdk: '*' },
  });
});

const [A, B, HOME] = ['https://a.example', 'https://b.example', '/backup/home'];

it.each<[string, string, string, object | null, string, string]>([
  ['nobody edited', 'base', 'base', {}, 'refuse', 'theirs'],
  ['the source edited', 'base', 'new', {}, 'refuse', 'theirs'],
  ['we edited', 'new', 'base', {}, 'refuse', 'ours'],
  ['both made one edit', 'new', 'new', {}, 'refuse', 'theirs'],
  ['both edited', 'x', 'y', {}, 'refuse', 'edited both here and at the source'],
  ['both edited, and ours is to stay', 'x', 'y', {}, 'keep', 'ours'],
  ['we edited, and theirs is to win', 'new', 'base', {}, 'overwrite', 'theirs'],
  ['it was saved by hand', 'x', 'x', null, 'refuse', 'was not imported'],
  ['it came from another Jenkins', 'base', 'new', { source: B }, 'refuse', `imported from ${B}`],
  ['it came from a copy of a home', 'base', 'new', { source: HOME }, 'refuse', 'theirs'],
  ['the source edited halfway through a cut-over', 'base', 'new', { stage: 'leaving' }, 'refuse', 'theirs'],
  ['a cut-over only disabled it', 'base', 'base', { stage: 'leaving' }, 'overwrite', 'ours'],
  ['it is cut over', 'base', 'new', { stage: 'moved' }, 'overwrite', 'ours'],
  ['it was cut over from another Jenkins', 'base', 'new', { stage: 'moved', source: B }, 'overwrite', 'cut over from'],
])('chooses when %s', (_, ours, theirs, move, onConflict, expected) => {
  const known = move ? { stage: 'imported' as const, source: A, digest: 'base', ...move } : undefined;
  let chosen: string;
  try {
    chosen = chooseSide(ours, theirs, known, { source: A, onConflict } as never);
  } catch (error) {
    chosen = error.message;
  }
  expect(chosen).toContain(expected);
});
