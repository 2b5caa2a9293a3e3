import { ApiObject, type ApiFilter, parseTree, rangeOf } from '../../../jenkins/syntax/api-tree';

/* Renders the objects of the remote API as JSON. Jenkins calls them beans. */

export type Value = string | number | boolean | null | undefined | Bean | BeanMap | List | Value[];
export type Fields = Record<string, Value | (() => Value)>;

/**
 * An object of the remote API. A field that is costly or circular is a function, which is called only if it is
 * selected.
 */
export class Bean extends ApiObject<Fields[string]> {}

/** A Java map: all its keys are shown, and `tree` applies to the values. */
export class BeanMap {
  constructor(readonly entries: Record<string, Value>) {}
}

/** A list that makes only the entries asked for, so that a range of a long history is cheap. */
export class List {
  constructor(
    readonly length: number,
    readonly at: (index: number) => Value,
  ) {}
}

/** Throws on a malformed `tree`, where Jenkins answers 500. */
export function render(bean: Bean, tree: string | null, depth: number): unknown {
  return renderValue(bean, tree === null ? 1 - depth : parseTree(tree));
}

function renderValue(value: Value, filter: ApiFilter): unknown {
  if (value instanceof Bean) return renderBean(value, filter);
  if (value instanceof BeanMap) {
    return Object.fromEntries(Object.entries(value.entries).map(([key, each]) => [key, renderValue(each, filter)]));
  }
  if (!(value instanceof List) && !Array.isArray(value)) return value;
  const { from, to } = rangeOf(filter);
  const length = Math.max(0, Math.min(to, value.length) - from);
  return Array.from({ length }, (_, index) => renderValue(value.at(from + index), filter));
}

function renderBean(bean: Bean, filter: ApiFilter): unknown {
  const json: Record<string, unknown> = { _class: bean.type };
  for (const { name, field, inner } of bean.selectFields(filter))
    json[name] = renderValue(typeof field === 'function' ? field() : field, inner);
  return json;
}
