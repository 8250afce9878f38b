/** Structured fields of a log line. An error goes under `err`. */
export type LogFields = Readonly<Record<string, unknown>>;

/** Where a host logs. A pino logger fits as it is. */
export interface Logger {
  debug(fields: LogFields, message: string): void;
  info(fields: LogFields, message: string): void;
  warn(fields: LogFields, message: string): void;
  error(fields: LogFields, message: string): void;
}

export type LogLevel = keyof Logger;

/** ER-5: runs an observer's code, whose throw or rejection must change nothing else. */
export function shielded(action: () => unknown, onError: (error: unknown) => void = () => {}): void {
  try {
    const result = action();
    if (result instanceof Promise) result.catch(onError);
  } catch (error) {
    onError(error);
  }
}

/** A logger that adds fields to each line, and never fails. */
export function boundLogger(logger: Logger, bound: LogFields): Logger {
  const at =
    (level: LogLevel) =>
    (fields: LogFields, message: string): void => {
      shielded(() => logger[level]({ ...bound, ...fields }, message));
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
