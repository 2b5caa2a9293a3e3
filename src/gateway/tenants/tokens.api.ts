import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Settings } from '../../platform/config/settings';
import { type Caller, CurrentCaller } from '../http/caller';
import { IdPath } from '../http/fields';
import { IdPageQuery } from '../http/paging';
import { Route } from '../http/route';
import { CallerDto, ExpiryBody, NewTokenDto, TokenBody, TokenDto, TokenPage } from './tenants.dto';
import { TokensService } from './tokens.service';

@ApiTags('tokens')
@Controller('api/v1')
export class TokensApi {
  constructor(
    private readonly tokens: TokensService,
    private readonly settings: Settings,
  ) {}

  @Get('me')
  @Route({ id: 'caller.get', access: 'token', summary: 'Who this token is', answers: CallerDto })
  me(@CurrentCaller() caller: Caller): CallerDto {
    return { ...caller, demo: this.settings.demo };
  }

  @Get('tokens')
  @Route({ id: 'token.list', access: 'admin', summary: "List the tenant's tokens", answers: TokenPage })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: IdPageQuery) {
    return this.tokens.list(tenant, query);
  }

  @Post('tokens')
  @Route({
    id: 'token.create',
    access: 'admin',
    summary: 'Make a token, which is shown once',
    status: 201,
    answers: NewTokenDto,
  })
  create(@CurrentCaller() { tenant }: Caller, @Body() body: TokenBody) {
    return this.tokens.create(tenant, body);
  }

  @Post('tokens/:id/expire')
  @Route({
    id: 'token.expire',
    access: 'admin',
    summary: 'Set when a token expires; by default, now',
    answers: TokenDto,
  })
  expire(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath, @Body() body: ExpiryBody) {
    return this.tokens.expire(tenant, id, body);
  }

  @Delete('tokens/:id')
  @Route({ id: 'token.revoke', access: 'admin', summary: 'Revoke a token for good', answers: TokenDto })
  revoke(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath) {
    return this.tokens.revoke(tenant, id);
  }
}
