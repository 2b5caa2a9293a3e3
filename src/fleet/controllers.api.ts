import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiBody, ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../gateway/http/caller';
import { NamePath } from '../gateway/http/fields';
import { NamePageQuery } from '../gateway/http/paging';
import { PlanDto } from '../gateway/http/plan';
import { type Precondition, Preconditions } from '../gateway/http/precondition';
import { Route } from '../gateway/http/route';
import { ControllerViews } from './controllers/controller-views';
import { ApprovalBody, ControllerBody, ControllerDto, ControllerPage, DrainBody } from './controllers/controllers.dto';
import { DrainsService } from './controllers/drains.service';
import { ControllerRegistry } from './registration/controller-registry';
import { EnrolmentService } from './registration/enrolment.service';

/** The routes that list, register, drain and approve controllers. */
@ApiTags('controllers')
@Controller('api/v1/controllers')
export class ControllersApi {
  constructor(
    private readonly views: ControllerViews,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly enrolment: EnrolmentService,
    private readonly drains: DrainsService,
  ) {}

  @Get()
  @Route({ id: 'controller.list', access: 'viewer', summary: 'List the controllers', answers: ControllerPage })
  list(@CurrentCaller() caller: Caller, @Query() query: NamePageQuery) {
    return this.views.list(caller, query);
  }

  @Get(':name')
  @Route({ id: 'controller.get', access: 'viewer', summary: 'Read a controller', answers: ControllerDto })
  get(@CurrentCaller() caller: Caller, @Param() { name }: NamePath) {
    return this.views.get(caller, name);
  }

  @Put(':name')
  @Route({
    id: 'controller.save',
    access: 'enrolment',
    summary: 'Register a controller, or change one',
    answers: ControllerDto,
    conditional: true,
  })
  async register(
    @CurrentCaller() caller: Caller,
    @Param() { name }: NamePath,
    @Body() body: ControllerBody,
    @Preconditions() expected: Precondition,
  ) {
    await (caller.operator
      ? this.controllerRegistry.register(name, body, expected)
      : this.enrolment.enrol(caller, name, body));
    return this.views.get(caller, name);
  }

  @Post(':name/plan')
  @Route({
    id: 'controller.plan',
    access: 'operator',
    summary: 'Show what registering would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@Param() { name }: NamePath, @Body() body: ControllerBody) {
    return this.controllerRegistry.plan(name, body);
  }

  @Post(':name/drain')
  @Route({
    id: 'controller.drain',
    access: 'operator',
    summary: 'Let its builds finish, and start no more',
    answers: ControllerDto,
  })
  async drain(@CurrentCaller() caller: Caller, @Param() { name }: NamePath, @Body() body: DrainBody) {
    await this.drains.drain(caller, name, body);
    return this.views.get(caller, name);
  }

  @Post(':name/resume')
  @Route({ id: 'controller.resume', access: 'operator', summary: 'Give it builds again', answers: ControllerDto })
  async resume(@CurrentCaller() caller: Caller, @Param() { name }: NamePath) {
    await this.drains.resume(name);
    return this.views.get(caller, name);
  }

  @Post(':name/approve')
  @ApiBody({ type: ApprovalBody, required: false })
  @Route({
    id: 'controller.approve',
    access: 'operator',
    summary: 'Let a controller that enrolled take builds, or move to the address that it reports',
    answers: ControllerDto,
  })
  async approve(@CurrentCaller() caller: Caller, @Param() { name }: NamePath, @Body() { url }: ApprovalBody) {
    await this.enrolment.approve(name, url);
    return this.views.get(caller, name);
  }
}
