/** The field is a square of this size, for the servers and the page alike. */
export const SIZE = 600;
export const RUNNER_RADIUS = 16;
export const COIN_RADIUS = 8;
export const TICK_MS = 50;
export const SEATS = 4;
export const BOARD = "best";
