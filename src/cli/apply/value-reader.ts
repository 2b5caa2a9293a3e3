import type { Faults } from '../faults';
import { parseBoolean, parseShare, SHARE_RULE } from '../flags/flags';
import type { Scalar, Shape } from '../shapes';
import { keyOf, type Path, type YamlSource } from './yaml-source';

type Fields = Record<string, unknown>;

/**
 * The variable that holds a secret. Without braces it must be in capitals, as other text may be a password with a "$".
 */
const SECRET = /^\$(?:\{(\w+)\}|([A-Z_][A-Z\d_]*))$/;
const VARIABLE = /\$(\$?)\{([^}]*)\}/g;

const isNullable = (shape?: Shape) => typeof shape === 'object' && 'nullable' in shape;

/** Turns the YAML below `root` into a request's body. A value that is wrong is noted as a fault, and left out. */
export class ValueReader {
  /** The fields that hold something from the environment, each with its variables. */
  readonly variables = new Map<string, string[]>();

  constructor(
    private readonly source: YamlSource,
    private readonly root: Path,
    private readonly title: string,
    private readonly faults: Faults,
  ) {}

  /** `message` continues a sentence that begins with the field. */
  refuse(path: Path, message: string): undefined {
    const line = this.source.lineOf([...this.root, ...path]);
    const subject = path.length > 0 ? [this.title, path.join('.')].filter(Boolean).join(': ') : this.title;
    this.faults.add(`${this.source.file}:${line}`, this.source.explain(line, `${subject || 'The file'} ${message}.`));
  }

  /** The entries of a mapping, under the proper spelling of their names. */
  entries(value: unknown, names: string[], path: Path = []): [string, unknown][] {
    if (!(value instanceof Map)) return this.refuse(path, `must be a mapping of ${names.join(', ')}`) ?? [];
    const found = new Map<string, unknown>();
    for (const [key, inner] of value) {
      const name = names.find((known) => keyOf(known) === keyOf(key));
      // A line with a wrong colon is read as one key. Its value may be a secret, so it is cut off.
      const shown = String(key).replace(/[:：=].*/s, '');
      if (!name) this.refuse([...path, shown], `is not known here; the fields are ${names.join(', ')}`);
      else if (found.has(name)) this.refuse([...path, name], 'is given twice');
      else found.set(name, inner);
    }
    return [...found];
  }

  fields(value: unknown, shapes: Record<string, Shape>, path: Path = []): Fields {
    return Object.fromEntries(
      this.entries(value, Object.keys(shapes), path)
        .filter(([name, inner]) => inner !== null || isNullable(shapes[name]))
        .map(([name, inner]) => [
          name,
          inner === null ? null : this.read(inner, shapes[name] as Shape, [...path, name]),
        ]),
    );
  }

  private read(value: unknown, shape: Shape, path: Path): unknown {
    if (value === null) return this.refuse(path, 'has no value');
    if (typeof shape === 'string') {
      if (typeof value === 'string') return this.scalar(value, shape, path);
      return this.refuse(path, `must be one value, not a ${Array.isArray(value) ? 'list' : 'mapping'}`);
    }
    if ('fields' in shape) return this.fields(value, shape.fields, path);
    if ('list' in shape) {
      if (Array.isArray(value)) return value.map((item, index) => this.read(item, shape.list, [...path, index]));
      if (typeof value === 'string' && (shape.list === 'text' ? /[,，]/ : /\S[\s,，]+\S/).test(value))
        return this.refuse(path, 'looks like several values in one; write a list, as [a, b]');
      return [this.read(value, shape.list, path)];
    }
    if (!(value instanceof Map)) return this.refuse(path, 'must be a mapping, as { jdk: 17 }');
    return Object.fromEntries(
      [...value].map(([key, inner]) => [String(key).trim(), this.read(inner, shape.table, [...path, String(key)])]),
    );
  }

  private scalar(written: string, shape: Scalar, path: Path): unknown {
    if (shape === 'verbatim') return written;
    if (shape === 'secret') {
      const [, braced, bare] = SECRET.exec(written.trim()) ?? [];
      const name = braced ?? bare;
      if (name) return this.variable(name, path);
      return this.refuse(path, 'is a secret, which does not belong in the file; name its variable, as ${NAME}');
    }
    const before = this.faults.count;
    const text = (shape === 'template' ? written : this.expand(written, path)).trim();
    if (this.faults.count > before) return undefined;
    if (shape === 'boolean') return parseBoolean(text) ?? this.refuse(path, 'must be true or false');
    if (shape === 'share') return parseShare(text) ?? this.refuse(path, SHARE_RULE);
    if (shape === 'integer')
      return /^\+?\d+(\.0+)?$/.test(text) ? Number(text) : this.refuse(path, 'must be a whole number');
    if (shape !== 'prose' && /^[“”‘’].*[“”‘’]$/.test(text))
      return this.refuse(path, 'is in curly quotes, which YAML takes as part of the value; use straight ones');
    if (shape !== 'prose' && text.includes('\u00a0'))
      return this.refuse(path, 'holds a no-break space, which only looks like a plain one; type it again');
    if (shape === 'word' && /[,，、]/.test(text))
      return this.refuse(path, 'holds a comma; part the items of a list with ", "');
    return shape === 'keyword' ? text.toLowerCase() : text;
  }

  private expand(text: string, path: Path): string {
    return text.replace(VARIABLE, (all, escape, name) => (escape ? all.slice(1) : (this.variable(name, path) ?? '')));
  }

  private variable(name: string, path: Path): string | undefined {
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (!value) return this.refuse(path, `needs the environment variable ${name}, which is not set`);
    const field = String(path[0]);
    this.variables.set(field, [...(this.variables.get(field) ?? []), name]);
    return value;
  }
}
