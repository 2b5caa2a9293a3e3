import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, Who } from '../gateway/caller';
import { NamePath } from '../gateway/fields';
import { NamePageQuery } from '../gateway/paging';
import { PlanDto } from '../gateway/plan';
import { Route } from '../gateway/route';
import { ControllerBody, ControllerDto, ControllerPage } from './fleet.dto';
import { Registry } from './registry';

@ApiTags('controllers')
@Controller('api/v1/controllers')
export class ControllersApi {
  constructor(private readonly registry: Registry) {}

  @Get()
  @Route({ id: 'controller.list', access: 'viewer', summary: 'List the controllers', answers: ControllerPage })
  list(@Who() caller: Caller, @Query() query: NamePageQuery) {
    return this.registry.list(caller, query);
  }

  @Get(':name')
  @Route({ id: 'controller.get', access: 'viewer', summary: 'Read a controller', answers: ControllerDto })
  get(@Who() caller: Caller, @Param() { name }: NamePath) {
    return this.registry.get(caller, name);
  }

  @Put(':name')
  @Route({
    id: 'controller.save',
    access: 'enrolment',
    summary: 'Register a controller, or change one',
    answers: ControllerDto,
  })
  register(@Who() caller: Caller, @Param() { name }: NamePath, @Body() body: ControllerBody) {
    return this.registry.register(caller, name, body);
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
    return this.registry.plan(name, body);
  }

  @Post(':name/drain')
  @Route({
    id: 'controller.drain',
    access: 'operator',
    summary: 'Let its builds finish, and start no more',
    answers: ControllerDto,
  })
  drain(@Who() caller: Caller, @Param() { name }: NamePath) {
    return this.registry.setDrained(caller, name, true);
  }

  @Post(':name/resume')
  @Route({ id: 'controller.resume', access: 'operator', summary: 'Give it builds again', answers: ControllerDto })
  resume(@Who() caller: Caller, @Param() { name }: NamePath) {
    return this.registry.setDrained(caller, name, false);
  }

  @Delete(':name')
  @Route({
    id: 'controller.delete',
    access: 'operator',
    summary: 'Remove a controller that has no builds',
    status: 204,
  })
  remove(@Param() { name }: NamePath) {
    return this.registry.remove(name);
  }
}
