const PAUSE_AT = 0.8;
const RESUME_AT = 0.6;

/** FC-6: whether a queue that holds these bytes is paused. The gap between the marks keeps it from flapping. */
export function isPaused(wasPaused: boolean, bytes: number, capacity: number): boolean {
  return wasPaused ? bytes > capacity * RESUME_AT : bytes >= capacity * PAUSE_AT;
}
