/** The value of a command's flag. */
export function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`--${flag} takes a whole number from ${least} up, not "${text}"`);
}
