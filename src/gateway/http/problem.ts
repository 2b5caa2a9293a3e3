import { z } from 'zod';
import { dtoOf } from './dto';

export interface FieldError {
  field: string;
  message: string;
}

/** An RFC 9457 answer. Programs branch on `code`; `detail` names the cause and the cure. */
export class Problem extends Error {
  errors?: FieldError[];
  retryAfterSeconds?: number;

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }

  /** Each message continues a sentence that begins with its field. */
  static fields(errors: FieldError[], status = 400, code = 'invalid'): Problem {
    const shown = errors.slice(0, 20);
    const detail = shown.map(({ field, message }) => `${field} ${message}.`).join(' ');
    return Object.assign(new Problem(status, code, detail), { errors: shown });
  }

  static field(field: string, message: string, status?: number, code?: string): Problem {
    return Problem.fields([{ field, message }], status, code);
  }

  /** Another tenant's things get this same answer. */
  static notFound(what: string): Problem {
    return new Problem(404, 'not_found', `There is no ${what}.`);
  }

  retryAfter(seconds: number): this {
    this.retryAfterSeconds = Math.max(1, Math.ceil(seconds));
    return this;
  }
}

export class ProblemDto extends dtoOf(
  z.object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    code: z.string(),
    detail: z.string(),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
    requestId: z.string(),
  }),
) {}
