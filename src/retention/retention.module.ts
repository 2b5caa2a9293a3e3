import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../archive/archive.module';
import { BuildRetention } from './old-builds';
import { RetentionLoop } from './retention';

@Module({ imports: [ArtifactsModule], providers: [BuildRetention, RetentionLoop] })
export class RetentionModule {}
