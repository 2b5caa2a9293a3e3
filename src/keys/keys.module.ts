import { Module } from '@nestjs/common';
import { KeysApi } from './keys.api';
import { Resealer } from './resealer';
import { Rotation } from './rotation';

@Module({ controllers: [KeysApi], providers: [Resealer, Rotation] })
export class KeysModule {}
