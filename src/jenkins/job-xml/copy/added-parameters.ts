import { append, type Element, textOf } from '../dom/xml';

const ADDED_DESCRIPTION = 'Set by Jenkins Scheduler.';

/** Whether the scheduler added this parameter to the copy. */
export const isAddedParameter = (definition: Element): boolean =>
  textOf(definition, 'description') === ADDED_DESCRIPTION;

export function addParameter(list: Element, tag: string, name: string, defaultValue?: string): void {
  const definition = append(list, tag);
  append(definition, 'name', name);
  append(definition, 'description', ADDED_DESCRIPTION);
  if (defaultValue !== undefined) append(definition, 'defaultValue', defaultValue);
}
