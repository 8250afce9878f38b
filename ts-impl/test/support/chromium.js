import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** The system's Chromium, which reaches for nothing on the network by itself. */
export function launchChromium() {
  return chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["gpu", "quic", "background-networking", "component-update", "sync"].map(
      (name) => `--disable-${name}`,
    ),
  });
}
