import { Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Route } from '../../gateway/http/route';
import { KeyRotationService } from './key-rotation.service';
import { KeysDto } from './keys.dto';

/** Shows the secret keys in use, and begins a rotation. */
@ApiTags('keys')
@Controller('api/v1/keys')
export class KeysApi {
  constructor(private readonly rotation: KeyRotationService) {}

  @Get()
  @Route({
    id: 'keys.get',
    access: 'operator',
    summary: 'Show which secret key is in use, and how far a rotation is',
    answers: KeysDto,
  })
  get(): Promise<KeysDto> {
    return this.rotation.read();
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
    return this.rotation.begin();
  }
}
