// OLD: import from these.
export * from '../platform/commands/failure';
export * from './result-codes';
