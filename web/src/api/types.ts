import type { components } from '../../generated/api';

export type Schemas = components['schemas'];

export type Me = Schemas['CallerDto'];
export type Build = Schemas['BuildDto'];
export type BuildStatus = Build['status'];
export type Attempt = Build['attempts'][number];
export type Waiting = NonNullable<Build['waiting']>;
export type Requires = Build['requires'];
export type Why = Schemas['WhyDto'];
export type Job = Schemas['JobDto'];
export type Parameter = Job['parameters'][number];
export type Controller = Schemas['ControllerDto'];
export type ControllerSlots = Schemas['SlotsDto']['controllers'][number];
export type Alert = Schemas['AlertPage']['items'][number];
export type Operation = Schemas['OperationDto'];
export type Tenant = Schemas['TenantDto'];
