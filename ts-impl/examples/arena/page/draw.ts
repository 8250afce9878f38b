import type { Field, Point } from "../generated/arena.js";
import { COIN_RADIUS, RUNNER_RADIUS, SIZE } from "../rules.js";

export function draw(pen: CanvasRenderingContext2D, { runners, coins }: Field, me: string): void {
  const disc = ({ x, y }: Point, radius: number, colour: string): void => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  };
  pen.clearRect(0, 0, SIZE, SIZE);
  pen.font = "14px system-ui, sans-serif";
  for (const coin of coins) disc(coin, COIN_RADIUS, "#f5c542");
  for (const { name, at, away } of runners) {
    disc(at, RUNNER_RADIUS, away ? "#5b6478" : name === me ? "#4cc9f0" : "#f2708a");
    const { width } = pen.measureText(name);
    const above = at.y - RUNNER_RADIUS - 6;
    pen.fillStyle = "#e8ecf4";
    pen.fillText(
      name,
      Math.max(2, Math.min(SIZE - width - 2, at.x - width / 2)),
      above > 14 ? above : at.y + RUNNER_RADIUS + 16,
    );
  }
}
