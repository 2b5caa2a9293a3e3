import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { cleanupOpenApiDoc } from 'nestjs-zod';
import { ProblemDto } from './problem';

export function apiDocument(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setTitle('Jenkins Scheduler')
    .setDescription(
      'Many stock Jenkins controllers behind one API. Press Authorize and paste a token. ' +
        'An admin of the tenant `default` acts in another tenant by sending the header `X-Tenant`.',
    )
    .setVersion('1')
    .setOpenAPIVersion('3.1.0')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'token' })
    .build();
  return cleanupOpenApiDoc(SwaggerModule.createDocument(app, about, { extraModels: [ProblemDto] }));
}

/** Swagger UI at /docs, and the OpenAPI document at /docs-json. */
export function serveApiDocs(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => apiDocument(app), {
    customSiteTitle: 'Jenkins Scheduler API',
    swaggerOptions: { tryItOutEnabled: true, validatorUrl: null, tagsSorter: 'alpha' },
  });
}
