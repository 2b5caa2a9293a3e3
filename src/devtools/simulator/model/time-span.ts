/** A duration in Jenkins' words: `4.7 sec`, `9 min 59 sec`. */
export function timeSpan(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours > 0) return hours < 10 ? `${hours} hr ${minutes % 60} min` : `${hours} hr`;
  if (minutes > 0) return minutes < 10 ? `${minutes} min ${seconds % 60} sec` : `${minutes} min`;
  if (seconds >= 10) return `${seconds} sec`;
  if (seconds >= 1) return `${Math.floor(ms / 100) / 10} sec`;
  return ms >= 100 ? `${Math.floor(ms / 10) / 100} sec` : `${Math.floor(ms)} ms`;
}
