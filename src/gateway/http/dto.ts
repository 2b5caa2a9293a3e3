import { createZodDto, type ZodDto } from 'nestjs-zod';
import type { z } from 'zod';

/** The class that stands for a schema in a route, and in the OpenAPI document. */
export function dtoOf<Schema extends z.ZodType>(schema: Schema): ZodDto<Schema, false> {
  const dto = createZodDto(schema);
  const describe = dto._OPENAPI_METADATA_FACTORY.bind(dto) as () => Record<string, { type: unknown }>;
  // Nest would read a field's list of types, such as ["string", "null"], as an array of the first.
  const withAnyOf = (field: { type: unknown }) =>
    Array.isArray(field.type) ? { ...field, type: '', anyOf: field.type.map((type: string) => ({ type })) } : field;
  dto._OPENAPI_METADATA_FACTORY = () =>
    Object.fromEntries(Object.entries(describe()).map(([name, field]) => [name, withAnyOf(field)]));
  return dto;
}
