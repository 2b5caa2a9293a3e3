// The parsers that we wrote, for fuzzing: for crashes by fuzz.spec.ts, and for time by bench/fuzz.mjs.
const fc = require('fast-check');

const words = (text) => text.split(' ');
const ANYWHERE = [' ', '\n', '\t', '\r\n', '\\', '"', "'", '\0', '\uD800', '构', 'a', '1', '9999999999', '-', '.'];

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const pipeline = (script) =>
  `<flow-definition><definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition"><script>${escaped(script)}</script></definition></flow-definition>`;

/** `load` gives a module by its path below src/. Each parser has the longest text that reaches it, and pieces of its syntax. */
module.exports = (load) => {
  const [labels, tree, versions] = [
    'jenkins/syntax/label-expression',
    'jenkins/syntax/api-tree',
    'fleet/capabilities/tool-version',
  ].map(load);
  const [tasks, branches, git] = [
    'jenkins/job-xml/job-xml.worker',
    'jenkins/syntax/branch-spec',
    'jenkins/job-xml/facts/git-source',
  ].map(load);
  const readJob = (xml) => [
    tasks.readFactsAndAssumptions(xml),
    tasks.hideSecrets(xml),
    tasks.readSavedJob(xml, undefined, [], 'app'),
  ];
  const parsers = {
    labels: {
      longest: 2000,
      pieces: words('( ) ! && || -> <-> & | linux'),
      read: (text) => labels.matchesLabels(labels.parseLabelExpression(text), ['a']),
    },
    cron: {
      longest: 20_000,
      pieces: [...words('H * / , ( ) 0 31 # @daily @ TZ=Asia/Shanghai TZ='), '* * * * *', '0 0 31 2 *\n', 'H(0-5)'],
      read: (text) => tasks.ticksOf([text], 'app', 'Europe/Berlin', new Date('2030-03-30T00:00:00Z'), 5),
    },
    tree: { longest: 20_000, pieces: words('[ ] { } , * {1,2} jobs __proto__'), read: tree.parseTree },
    versions: {
      longest: 100,
      pieces: words('>= < ~ ^ || x * + _ u v 1.8 17 , = -ea'),
      read(text) {
        versions.checkRequirement('jdk', text);
        versions.requirementsOverlap('jdk', text, '17');
        versions.versionSatisfies('jdk', '1.8.0_392', text);
        versions.checkVersion('maven', text);
        versions.versionSatisfies('maven', text, '>=3');
      },
    },
    branches: {
      longest: 100_000,
      pieces: words(': * ** / ( ) + ? [ ] { } | \\Q \\E (?i) $ origin/ refs/heads/ refs/tags/ tags/'),
      read: (text) => [
        branches.unionOfSpecs([text, 'main']),
        ...['heads', 'tags'].map((kind) => branches.specForRef(text, 'origin', `refs/${kind}/a/aa-1`)),
      ],
    },
    repositories: {
      longest: 100_000,
      pieces: words('https:// ssh:// // / : @ % %41 %E6 [ ] .git git@'),
      read: (text) => [
        git.repositoryKey(text),
        load('jenkins/syntax/job-name').parseExecutionUrl(text.replaceAll('//', '/job/')),
      ],
    },
    scripts: {
      longest: 400_000,
      pieces: [
        ...words('{ } ( ) [ ] , : ; $ ${ / // /* */ $/ /$ """ \'\'\' § ? = ://a:b@ name: defaultValue: url: branch:'),
        ...words('pipeline parameters properties triggers tools options agent label node string password choice'),
        ...words(
          'git checkout build job: cron upstream pollSCM credentialsId: credentials tool ws lock buildDiscarder',
        ),
        'pipeline { parameters { ',
        "string(name: 'A', ",
        'properties([pipelineTriggers([',
        "git url: 'u', ",
      ],
      read: (text) => [tasks.typesInScript(text), readJob(pipeline(text))],
    },
    xml: {
      longest: 400_000,
      pieces: [
        ...words('< > </ /> <a> </a> <a/> & &# &amp; &#xD800; ; <!-- --> <![CDATA[ ]]> <? ?> <!DOCTYPE = x:a ********'),
        '<a b="',
        ' b="c"',
        ' xmlns:x="u"',
        '<password>a</password>',
        '<triggers/>',
        '<a plugin="p@1"/>',
      ],
      read: (text) => readJob(`<project>${text}</project>`),
    },
  };
  return Object.entries(parsers).map(([name, parser]) => {
    const { longest, pieces } = parser;
    const text = (maxLength) => fc.string({ unit: fc.constantFrom(...pieces, ...ANYWHERE), maxLength, size: 'max' });
    return {
      name,
      longest,
      text: text(12),
      /** Makes a text of any length, whose middle repeats. */
      growing: fc
        .tuple(text(4), text(3).filter(Boolean), text(3))
        .map((parts) =>
          Object.assign((length) => parts[0] + parts[1].repeat(length / parts[1].length) + parts[2], { parts }),
        ),
      /** Throws only for a crash, and not for a refusal. */
      read(given) {
        try {
          parser.read(given);
        } catch (error) {
          if (!(error instanceof load('platform/text/invalid-input').InvalidInput)) throw error;
        }
      },
    };
  });
};
