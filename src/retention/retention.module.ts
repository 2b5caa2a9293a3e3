import { Module } from '@nestjs/common';
import { ArchiveModule } from '../archive/archive.module';
import { OldBuilds } from './old-builds';
import { Retention } from './retention';

@Module({ imports: [ArchiveModule], providers: [OldBuilds, Retention] })
export class RetentionModule {}
