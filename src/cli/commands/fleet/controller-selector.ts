import { Injectable } from '@nestjs/common';
import { meetsNeed } from '../../../fleet/capabilities/needs';
import type { ControllerDto, ControllerPage } from '../../../fleet/controllers/controllers.dto';
import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { parseLabelExpression } from '../../../jenkins/syntax/label-expression';
import type { ControllerSelection } from '../../../operations/maintenance/operations.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { ApiClient } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { Faults } from '../../faults';
import type { Flags } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { printable } from '../../terminal/text';

export interface SelectOptions {
  labels?: string;
  all?: boolean;
}
export interface BulkChangeOptions extends SelectOptions {
  dryRun?: boolean;
}

/** Refuses an empty expression, which an unset shell variable gives and which would match every controller. */
function labelExpression(text: string, flag: string): string {
  const expression = text.trim().normalize('NFC');
  if (!expression) throw new Failure(`${flag} is empty. Give a label expression, as "docker && !arm".`);
  try {
    parseLabelExpression(expression);
  } catch (error) {
    throw error instanceof InvalidInput ? new Failure(`${flag} ${error.message}.`) : error;
  }
  return expression;
}

export const LABEL_FLAGS: Flags = {
  '--labels <expression>': { about: 'the controllers with these labels, as "docker && !arm"', parse: labelExpression },
};
export const SELECT_FLAGS: Flags = { ...LABEL_FLAGS, '--all': 'all controllers' };
export const BULK_CHANGE_FLAGS: Flags = {
  ...SELECT_FLAGS,
  '--dry-run': 'show which controllers that is, and change nothing',
};

export function selectionOf(
  names: string[],
  { labels, all = false }: SelectOptions,
  byName = 'by their names',
): ControllerSelection {
  if ([names.length > 0, labels, all].filter(Boolean).length !== 1)
    throw new Failure(`Choose the controllers in one way: ${byName}, with --labels, or with --all.`);
  return { controllers: names, labels, all };
}

interface BulkChange<Result> {
  /** The change's past participle for messages, as "drained". */
  done: string;
  /** Filters the controllers that `--labels` or `--all` find. A controller that is named is always changed. */
  concerns?: (controller: ControllerDto) => boolean;
  change: (controller: ControllerDto) => Promise<Result>;
  sentence: (result: Result) => string;
  /** Runs after all controllers are changed, and returns the results to print. */
  after?: (results: Result[]) => Promise<Result[]>;
}

const AT_ONCE = 5;

const keyOf = (name: string) => jobNameKey(name.trim().normalize('NFC'));

/** Chooses controllers by name or by label, for the routes that take one at a time. */
@Injectable()
export class ControllerSelector {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {}

  async matching(expression?: string, retryFor?: number): Promise<ControllerDto[]> {
    const { items } = await this.api.list<ControllerPage>('/controllers', {}, Infinity, retryFor);
    return items.filter(({ capabilities }) => !expression || meetsNeed(capabilities, { kind: 'labels', expression }));
  }

  /**
   * Changes the selected controllers. An unknown name stops the command before any change, but an error for one
   * controller doesn't keep the others from being changed.
   */
  async changeSelected<Result>(names: string[], flags: BulkChangeOptions, action: BulkChange<Result>): Promise<void> {
    const { done, sentence } = action;
    const chosen = await this.choose(selectionOf(names, flags), action.concerns);
    const print = (items: unknown[], lines: string[]) => {
      const value = names.length === 1 ? items[0] : { items, nextCursor: null };
      this.output.result(value, lines.map(printable).join('\n'));
    };
    if (chosen.length === 0) this.output.note(`No controller is to be ${done}.`);
    if (flags.dryRun || chosen.length === 0)
      return print(
        chosen,
        chosen.map(({ name }) => `${name} would be ${done}.`),
      );

    const faults = new Faults();
    const changed = await this.changeEach(chosen, action.change, faults);
    const results = faults.count === 0 && action.after ? await action.after(changed) : changed;
    if (results.length > 0) print(results, results.map(sentence));
    faults.throwIfAny(chosen.length > 1 ? `${results.length} of ${chosen.length} controllers were ${done}.` : '');
  }

  private async choose(
    { controllers: names, labels }: ControllerSelection,
    concerns: BulkChange<unknown>['concerns'] = () => true,
  ) {
    const fleet = await this.matching(labels);
    if (labels && fleet.length === 0) throw new Failure(`No controller has the labels ${labels}.`, EXIT.notFound);
    if (names.length === 0) return fleet.filter(concerns);
    const named = names.map((name) => {
      const controller = fleet.find((it) => keyOf(it.name) === keyOf(name));
      if (!controller) throw new Failure(`There is no controller "${name}".`, EXIT.notFound);
      return controller;
    });
    return [...new Set(named)];
  }

  private async changeEach<Result>(chosen: ControllerDto[], change: BulkChange<Result>['change'], faults: Faults) {
    const results: Result[] = [];
    for (let start = 0; start < chosen.length; start += AT_ONCE) {
      const outcomes = await Promise.allSettled(chosen.slice(start, start + AT_ONCE).map(change));
      const errors = outcomes.flatMap((it): unknown[] => (it.status === 'rejected' ? [it.reason] : []));
      results.push(...outcomes.flatMap((it) => (it.status === 'fulfilled' ? [it.value] : [])));
      for (const error of errors) faults.note(error);
      // If the scheduler is unavailable or the token lacks permission, the rest would fail in the same way.
      if (errors.some((error) => !(error instanceof ApiError) || error.exitCode === EXIT.notAllowed)) break;
    }
    return results;
  }
}
