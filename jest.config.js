/** `npm test` runs the plain suite and `npm run test:conda` the other. Without TEST_SUITE, jest runs both. */
const SUITES = { plain: '(?<!\\.conda)\\.spec\\.ts$', conda: '\\.conda\\.spec\\.ts$' };

module.exports = {
  roots: ['<rootDir>/src', '<rootDir>/test'],
  testRegex: SUITES[process.env.TEST_SUITE] ?? '\\.spec\\.ts$',
  testTimeout: 60_000,
  // More than the cores, as many tests mostly wait for a timeout of the product's.
  maxWorkers: 4,
  runtime: '<rootDir>/test/support/runtime.js',
  // The sandbox shares its classes with the worker, so they must outlive it.
  testEnvironmentOptions: { globalsCleanup: 'off' },
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
        },
      },
    ],
  },
};
