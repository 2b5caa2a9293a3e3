/** A module imports only the modules before it. What must travel the other way is an event. */
const order = [
  'platform',
  'events',
  'jenkins',
  'gateway',
  'tenants',
  'audit',
  'callbacks',
  'alerts',
  'fleet',
  'jobs',
  'builds',
  'archive',
  'queue',
  'monitor',
  'scheduler',
  'workspaces',
  'attempts',
  'intake',
  'maintenance',
  'reports',
  'retention',
  'metrics',
  'dashboard',
  'simulator',
  'cli',
];

module.exports = {
  forbidden: [
    ...order.slice(0, -1).map((name, index) => ({
      name: `order-${name}`,
      severity: 'error',
      from: { path: `^src/${name}/` },
      to: { path: '^src/', pathNot: `^src/(${order.slice(0, index + 1).join('|')})/` },
    })),
    {
      name: 'unlisted-module',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: `^src/(${order.join('|')})/` },
      to: {},
    },
    {
      name: 'only-cli-uses-simulator',
      severity: 'error',
      from: { pathNot: '^src/(cli|simulator)/' },
      to: { path: '^src/simulator/' },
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
