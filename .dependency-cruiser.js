const areas = require('./scripts/areas');

module.exports = {
  forbidden: [
    ...areas.slice(0, -1).map((name, index) => ({
      name: `order-${name}`,
      severity: 'error',
      from: { path: `^src/${name}/` },
      // The demo starts a whole server.
      to: {
        path: name === 'devtools' ? '^src/[^/]+/' : '^src/',
        pathNot: `^src/(${areas.slice(0, index + 1).join('|')})/`,
      },
    })),
    {
      name: 'unlisted-area',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: `^src/(${areas.join('|')})/` },
      to: {},
    },
    {
      name: 'only-cli-uses-devtools',
      severity: 'error',
      from: { pathNot: '^src/(cli|devtools)/' },
      to: { path: '^src/devtools/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: '\\.spec\\.ts$',
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
