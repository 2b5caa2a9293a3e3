import { Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Route } from '../../gateway/http/route';
import { KeysDto } from './keys.dto';
import { KeyRotationService } from './key-rotation.service';

@ApiTags('keys')
@Controller('api/v1/keys')
export class KeysApi {
  constructor(private readonly keyRotationService: KeyRotationService) {}

  @Get()
  @Route({
    id: 'keys.get',
    access: 'operator',
    summary: 'Show which secret key is in use, and how far a rotation is',
    answers: KeysDto,
  })
  get(): Promise<KeysDto> {
    return this.keyRotationService.read();
  }

  @Post('rotate')
  @Route({
    id: 'keys.rotate',
    access: 'operator',
    summary: 'Begin to seal everything with the new JSCHED_SECRET_KEY',
    note: 'Every running instance must have it. The call can be repeated.',
    answers: KeysDto,
  })
  rotate(): Promise<KeysDto> {
    return this.keyRotationService.begin();
  }
}
