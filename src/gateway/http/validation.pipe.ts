import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import type { z } from 'zod';
import { checkInput } from './field-errors';
import { checkStorable } from './json-body';
import { Problem } from './problem';

export function parseInput<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const checked = checkInput(schema, value, whole);
  if ('errors' in checked) throw Problem.fields(checked.errors);
  return checked.data;
}

/** Converts a body, a query or a path with its DTO's schema. */
export class ValidationPipe implements PipeTransform {
  transform(value: unknown, { metatype, type }: ArgumentMetadata): unknown {
    const schema = (metatype as { schema?: z.ZodType } | undefined)?.schema;
    if (!schema) return value;
    if (type !== 'body') checkStorable(value);
    return parseInput(schema, value === undefined ? {} : value, type);
  }
}
