import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildRetention } from './build-retention';
import { RetentionLoop } from './retention-loop';

@Module({ imports: [ArtifactsModule], providers: [BuildRetention, RetentionLoop] })
export class RetentionModule {}
