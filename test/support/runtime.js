// Jest gives each test file a sandbox, loads Nest and the server into it anew, and reaches every global there through a
// proxy. This runtime has Node itself load the test file, so a worker loads `src/` and the packages once, and keeps its
// optimised code. `test/` is loaded anew for each file, as its helpers register hooks. `jest.mock` has no effect.
const asyncHooks = require('node:async_hooks');
const paths = require('node:path');
const { default: Runtime } = require('jest-runtime');

const TESTS = `${paths.dirname(__dirname)}${paths.sep}`;
/** Jest's matchers stay in the sandbox, and must know these as the tests do. */
const CLASSES = { Array, BigInt, Boolean, Date, Error, Function, Map, Number, Object, Promise, RegExp, Set, String };

const sourceMaps = new Map();
const { AsyncLocalStorage } = asyncHooks;

/**
 * Jest gets this in place of AsyncLocalStorage, in which it keeps the current test. It makes one for each file and
 * disables none, and before Node 24 each of them slows down every later promise. This one is right as long as tests run
 * one after another, so `it.concurrent` can't be used.
 */
class SequentialStorage {
  #store;

  getStore() {
    return this.#store;
  }

  async run(store, work) {
    const outer = this.#store;
    this.#store = store;
    try {
      return await work();
    } finally {
      this.#store = outer;
    }
  }
}

module.exports = class SharedRuntime extends Runtime {
  #transformer;
  #testPath;

  constructor(config, environment, resolver, transformer, cacheFS, coverage, testPath, ...rest) {
    super(config, environment, resolver, transformer, cacheFS, coverage, testPath, ...rest);
    this.#transformer = transformer;
    this.#testPath = testPath;
    Object.assign(environment.global, CLASSES);
    asyncHooks.AsyncLocalStorage = SequentialStorage;
  }

  requireModule(from, name, ...rest) {
    if (from !== this.#testPath || name) return super.requireModule(from, name, ...rest);
    asyncHooks.AsyncLocalStorage = AsyncLocalStorage;
    Object.assign(globalThis, this.requireModuleOrMock(from, '@jest/globals'));
    for (const path of Object.keys(require.cache))
      if (path === from || (path.startsWith(TESTS) && path.endsWith('.ts'))) delete require.cache[path];
    require.extensions['.ts'] = (module, path) => {
      const { code, sourceMapPath } = this.#transformer.transform(path, {});
      sourceMaps.set(path, sourceMapPath);
      module._compile(code, path);
    };
    return require(from);
  }

  getSourceMaps() {
    return sourceMaps;
  }
};
