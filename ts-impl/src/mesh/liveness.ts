/** Ping ids count 8-byte words, and wrap like the uint32 that carries them. */
const WORD = 8;

/**
 * What one lane knows of its other end: whether it is alive (LK-8), and how much it has yet to read (FC-9).
 * A Ping's id is the lane's position, so its Pong is a receipt for everything before it.
 */
export class Liveness {
  private silentTicks = 0;
  private sent = 1;
  private pinged = 1;
  private read = 1;

  heard(): void {
    this.silentTicks = 0;
  }

  /**
   * Call it once each ping interval. Returns how many whole intervals have been silent. Counting ticks, and not
   * time, means that a stall of this process is not blamed on its peers.
   */
  tick(): number {
    return this.silentTicks++;
  }

  wrote(bytes: number): void {
    this.sent = (this.sent + bytes / WORD) >>> 0;
  }

  /** The id for a Ping that is sent now. */
  ping(): number {
    this.pinged = this.sent;
    return this.sent || 2 ** 32 - 1;
  }

  pong(id: number): void {
    if ((id - this.read) >>> 0 <= (this.pinged - this.read) >>> 0) this.read = id;
  }

  get unreadBytes(): number {
    return ((this.sent - this.read) >>> 0) * WORD;
  }

  get unpingedBytes(): number {
    return ((this.sent - this.pinged) >>> 0) * WORD;
  }
}
