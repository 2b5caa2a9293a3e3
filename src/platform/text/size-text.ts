export const SIZE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

/** A KB is 1,024 bytes. */
export function sizeText(bytes: number): string {
  const step = SIZE_UNITS.findLastIndex((_, index) => index === 0 || bytes >= 1024 ** index);
  return `${Number((bytes / 1024 ** step).toFixed(1))} ${SIZE_UNITS[step]}`;
}
