import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { InputStepsService } from './input-steps.service';
import { InputPage, InputPath, ProceedBody } from './inputs.dto';

const WHO_AND_WHEN =
  "403 unless the step's `submitter:` lists the token's name or one of its groups, or the token is an admin's. 409 once the input has had an answer.";

/** The routes for a Pipeline's `input` steps. */
@ApiTags('builds')
@Controller('api/v1/builds/:id/inputs')
export class InputsApi {
  constructor(private readonly inputStepsService: InputStepsService) {}

  @Get()
  @Route({
    id: 'build.inputs',
    access: 'viewer',
    summary: "List a Pipeline's input steps that wait for an answer",
    answers: InputPage,
    asksController: true,
  })
  async list(@CurrentCaller() caller: Caller, @Param() { id }: IdPath): Promise<InputPage> {
    return { items: await this.inputStepsService.list(caller, id), nextCursor: null };
  }

  @Post(':input/proceed')
  @Route({
    id: 'build.input.proceed',
    access: 'submitter',
    summary: 'Answer an input step, and let the Pipeline go on',
    note: WHO_AND_WHEN,
    status: 204,
  })
  proceed(@CurrentCaller() caller: Caller, @Param() path: InputPath, @Body() { parameters }: ProceedBody) {
    return this.inputStepsService.answer(caller, path, 'proceed', parameters);
  }

  @Post(':input/abort')
  @Route({
    id: 'build.input.abort',
    access: 'submitter',
    summary: 'Reject an input step',
    note: WHO_AND_WHEN,
    status: 204,
  })
  abort(@CurrentCaller() caller: Caller, @Param() path: InputPath) {
    return this.inputStepsService.answer(caller, path, 'abort');
  }
}
