// Puts an instance's wall clock off: by CHAOS_CLOCK_OFFSET_MS at first, and then by what the chaos run sends.
const RealDate = Date;
let offsetMs = Number(process.env.CHAOS_CLOCK_OFFSET_MS ?? 0);
const now = () => RealDate.now() + offsetMs;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  get: (target, name) => (name === 'now' ? now : target[name]),
});

process.on('message', (sent) => (offsetMs = sent));
process.channel?.unref();
