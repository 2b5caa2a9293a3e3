import { applyDecorators, Controller, Get, Query, Res, type Type } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { Route } from '../../gateway/http/route';
import { jsonText, textStream } from '../../gateway/http/streamed-responses';
import { csvOf } from './csv';
import {
  BuildsReport,
  FailingReport,
  ReliabilityReport,
  type ReportKind,
  ReportQuery,
  RequirementsReport,
  SlowestReport,
  SlowingReport,
  TimesReport,
  UtilisationReport,
} from './reports.dto';
import { ReportsService } from './reports.service';

const ReportRoute = (name: ReportKind, answers: Type, summary: string) =>
  applyDecorators(Get(name), Route({ id: `report.${name}`, access: 'viewer', summary, answers }));

/** One route for each report, as JSON or as CSV. */
@ApiTags('reports')
@Controller('api/v1/reports')
export class ReportsApi {
  constructor(private readonly reports: ReportsService) {}

  @ReportRoute('builds', BuildsReport, 'Count the builds that ended, by status, with their success rate')
  builds(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('builds', caller, query, reply);
  }

  @ReportRoute('times', TimesReport, 'How long builds ran and waited: mean, median and p95')
  times(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('times', caller, query, reply);
  }

  @ReportRoute('slowest', SlowestReport, 'The jobs that take longest')
  slowest(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('slowest', caller, query, reply);
  }

  @ReportRoute('slowing', SlowingReport, 'The jobs that are getting slower')
  slowing(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('slowing', caller, query, reply);
  }

  @ReportRoute('failing', FailingReport, 'The jobs that fail most')
  failing(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('failing', caller, query, reply);
  }

  @ReportRoute('utilisation', UtilisationReport, "How much of the controllers' slots was used")
  utilisation(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('utilisation', caller, query, reply);
  }

  @ReportRoute('requirements', RequirementsReport, 'Waiting time by requirement, and the controllers that meet each')
  requirements(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('requirements', caller, query, reply);
  }

  @ReportRoute('reliability', ReliabilityReport, 'Reruns, losses, downtime and warm workspaces')
  reliability(@CurrentCaller() caller: Caller, @Query() query: ReportQuery, @Res() reply: FastifyReply) {
    return this.answer('reliability', caller, query, reply);
  }

  private async answer(name: ReportKind, caller: Caller, query: ReportQuery, reply: FastifyReply): Promise<void> {
    const report = await this.reports.make(name, caller, query);
    const format = query.format ?? (reply.request.headers.accept?.startsWith('text/csv') ? 'csv' : 'json');
    void reply.header('vary', 'accept');
    if (format === 'json') return reply.type('application/json; charset=utf-8').send(jsonText(report));
    return reply
      .type('text/csv; charset=utf-8')
      .headers({ 'content-disposition': `attachment; filename="${name}.csv"`, 'x-complete': String(report.complete) })
      .send(textStream(csvOf(name, report)));
  }
}
