import { drainedWords } from '../../fleet/drains';
import type { Filter } from '../placement';

export const drained: Filter = {
  reason: 'drained',
  objection: ({ controller }) => (controller.drained ? drainedWords(controller) : null),
};
