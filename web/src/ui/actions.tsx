import { Button, Group, Modal, Stack } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Api } from '../api/client';
import { useChange } from '../api/hooks';
import { type OperationId, useMayCall, useSession } from '../api/session';
import { useCommon } from '../i18n/common';
import { Refused } from './states';

interface ButtonProps {
  label: string;
  /** Names what the button acts on, to tell it from the same button in other rows. */
  subject?: string;
  icon?: LucideIcon;
  primary?: boolean;
  small?: boolean;
}

function ActionButton(props: ButtonProps & { busy?: boolean; onClick: () => void }) {
  const { label, subject, icon: Icon, primary, small, busy, onClick } = props;
  return (
    <Button
      variant={primary ? 'filled' : 'default'}
      size={small ? 'compact-sm' : 'sm'}
      fz={small ? 'xs' : undefined}
      leftSection={Icon && <Icon size={small ? 13 : 15} />}
      aria-label={subject && `${label} ${subject}`}
      loading={busy}
      onClick={onClick}
    >
      {label}
    </Button>
  );
}

interface SheetProps {
  title: string;
  opened: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function Sheet({ title, children, ...state }: SheetProps) {
  // Locking the scroll would take a style element, which the content security policy forbids.
  return (
    <Modal.Root {...state} centered size="lg" lockScroll={false}>
      <Modal.Overlay backgroundOpacity={0.45} />
      <Modal.Content>
        <Modal.Header role="none">
          <Modal.Title fw={600} className="wrap">
            {title}
          </Modal.Title>
          <Modal.CloseButton aria-label={useCommon().close} />
        </Modal.Header>
        <Modal.Body>{children}</Modal.Body>
      </Modal.Content>
    </Modal.Root>
  );
}

function RunButton({ run, ...button }: ButtonProps & { run: ReturnType<typeof useChange<unknown>> }) {
  return (
    <>
      <ActionButton {...button} busy={run.isPending} onClick={() => run.mutate()} />
      {run.isError && (
        <Sheet title={button.label} opened onClose={run.reset}>
          <Refused error={run.error} />
        </Sheet>
      )}
    </>
  );
}

/** A button that makes a change at once. It shows only to a role that may call the route. */
export function Action({
  needs,
  run,
  ...button
}: ButtonProps & { needs: OperationId; run: (api: Api) => Promise<unknown> }) {
  const change = useChange(run);
  return useMayCall()(needs) && <RunButton run={change} {...button} />;
}

export function Download({ save, ...button }: ButtonProps & { save: (api: Api) => Promise<unknown> }) {
  const { api } = useSession();
  return <RunButton run={useMutation({ mutationFn: () => save(api) })} {...button} />;
}

/** What was entered in the field of that name, without outer spaces. */
export type Entered = (name: string) => string;

function enteredIn(form: HTMLFormElement): Entered {
  const values = new FormData(form);
  return (name) => {
    const value = values.get(name);
    return typeof value === 'string' ? value.trim() : '';
  };
}

interface DialogProps extends ButtonProps {
  needs: OperationId;
  title: string;
  confirm?: string;
  danger?: boolean;
  run: (api: Api, entered: Entered) => Promise<unknown>;
  children: ReactNode;
}

/** A button that asks first. The dialog stays open, with the reason, if the change is refused. */
export function Dialog({ needs, title, confirm, danger, run, children, ...button }: DialogProps) {
  const c = useCommon();
  const [opened, setOpened] = useState(false);
  const change = useChange((api, entered: Entered) => run(api, entered));
  const close = () => {
    setOpened(false);
    change.reset();
  };
  if (!useMayCall()(needs)) return null;
  return (
    <>
      <ActionButton {...button} onClick={() => setOpened(true)} />
      <Sheet title={title} opened={opened} onClose={close}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            change.mutate(enteredIn(event.currentTarget), { onSuccess: close });
          }}
        >
          <Stack gap="sm">
            {children}
            <Refused error={change.error} />
            <Group justify="flex-end" gap="xs" mt="xs">
              <Button variant="default" onClick={close}>
                {c.back}
              </Button>
              <Button type="submit" color={danger ? 'red.9' : undefined} loading={change.isPending}>
                {confirm ?? button.label}
              </Button>
            </Group>
          </Stack>
        </form>
      </Sheet>
    </>
  );
}
