// Draws one mesh: its nodes on a ring, and the links between them.
/** @import { Group, NodeStatus } from "../../model.js" */
/** @import { Tag } from "./dom.js" */
/** @import { View } from "./view.js" */
import { svg } from "./dom.js";
import { fullness, isLive, objectsOn, toneOf, toneOfFullness } from "./parts.js";
import { isChosen, nodeChooser, stateOf } from "./view.js";
import { counted, short } from "./words.js";

const WIDTH = 720;
/** Up to this many nodes are drawn large, with level labels. */
const FEW = 12;
/** Past this many, labels would overlap, and links would be a solid disc. */
const MANY = 120;
const LABEL_LENGTH = 20;
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** @typedef {{ node: NodeStatus, x: number, y: number, angle: number }} Seat */

/**
 * DS-5: every two nodes are linked, unless both are object clients that serve no channel.
 * @type {(...pair: NodeStatus[]) => boolean}
 */
export const linked = (...pair) =>
  pair.every((node) => isLive(node) && node.endpoint !== null) &&
  !pair.every(({ role, channels }) => role === "client" && channels.length === 0);

/** @type {(from: Seat, to: readonly Seat[]) => string} */
const lines = (from, to) =>
  to.map((seat) => (linked(from.node, seat.node) ? `M${from.x} ${from.y}L${seat.x} ${seat.y}` : "")).join("");

/** @type {(node: NodeStatus, size: number) => Tag[]} */
function shape({ role, placement }, size) {
  if (role !== "server") {
    const half = size * (role === "client" ? 0.6 : 0.68);
    const box = { x: -half, y: -half, width: 2 * half, height: 2 * half, rx: half / 3 };
    return [svg("rect", { class: "body", ...box, transform: role === "client" && "rotate(45)" })];
  }
  const uses = placement ? [placement.spots, placement.actors, ...placement.types] : [];
  const share = Math.min(1, Math.max(0, ...uses.map(fullness)));
  // On the ring, red is kept for hosts in trouble.
  const tone = toneOfFullness(share) === "good" ? "good" : "busy";
  const arc = { r: size, pathLength: 100, transform: "rotate(-90)", "stroke-width": size / 6 };
  return [
    svg("circle", { class: uses.some(({ limit }) => limit > 0) ? "track" : "unlimited", ...arc }),
    svg("circle", {
      class: `arc ${tone}`,
      ...arc,
      "stroke-dasharray": `${share * 100} 100`,
    }),
    svg("circle", { class: "body", r: size * 0.78 }),
  ];
}

/** @type {(seat: Seat, size: number, state: string, large: boolean) => Tag[]} */
function label({ node, angle }, size, state, large) {
  const letters = [...short(node.rid)];
  // The end tells nodes apart.
  if (letters.length > LABEL_LENGTH)
    letters.splice(LABEL_LENGTH - 10, letters.length - LABEL_LENGTH + 1, "…");
  const name = letters.join("");
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  if (!large) {
    const turn = `rotate(${(angle * 180) / Math.PI}) translate(${size + 6})${cos < 0 ? " rotate(180)" : ""}`;
    return [
      svg("text", { class: "name small", transform: turn, "text-anchor": cos < 0 ? "end" : "start" }, name),
    ];
  }
  const level = Math.abs(cos) > 0.2;
  const at = {
    x: level ? Math.sign(cos) * (size + 10) : 0,
    "text-anchor": level ? (cos < 0 ? "end" : "start") : "middle",
  };
  const y = level ? sin * 12 - 8 : sin * (size + 22) - 8;
  const weight = node.placement ? `, weight ${node.placement.weight}` : "";
  return [
    svg("text", { class: "name", ...at, y }, name),
    svg("text", { class: "state", ...at, y: y + 16 }, state + weight),
  ];
}

/** @type {(view: View, group: Group) => Tag} */
export function ring(view, group) {
  const { nodes } = group;
  const large = nodes.length <= FEW;
  const radius = nodes.length === 1 ? 0 : large ? Math.min(175, 80 + nodes.length * 12) : 225;
  const size = large ? 30 : Math.min(24, (Math.PI * radius * 0.82) / nodes.length);
  const height = nodes.length <= 2 ? 170 : 2 * (radius + (large ? 75 : 135));
  const seats = nodes.map((node, index) => {
    const angle = nodes.length === 2 ? (1 - index) * Math.PI : ((2 * index) / nodes.length - 0.5) * Math.PI;
    return { node, angle, x: Math.round(radius * Math.cos(angle)), y: Math.round(radius * Math.sin(angle)) };
  });
  const { choice } = view;
  const channel = choice?.is === "channel" && choice.group === group.name ? choice.name : undefined;
  const chosen = seats.find(({ node }) => isChosen(view, group, node));

  const glyphs = seats.map((seat) => {
    const { node, x, y } = seat;
    const state = stateOf(view, node);
    const faded = channel !== undefined && !node.channels.some(({ name }) => name === channel);
    const classes = [
      "node",
      toneOf(state),
      seat === chosen && "selected",
      faded && "faded",
      !isLive(node) && "gone",
    ];
    return svg(
      "g",
      {
        class: classes.filter(Boolean).join(" "),
        transform: `translate(${x} ${y})`,
        onclick: nodeChooser(view, "meshes", group.name, node.rid),
      },
      svg("title", {}, `${short(node.rid)}: ${node.role}, ${state}, ${counted(objectsOn(node), "object")}`),
      shape(node, size),
      size >= 20 && node.placement && svg("text", { class: "count" }, compact.format(objectsOn(node))),
      nodes.length <= MANY && label(seat, size, state, large),
    );
  });
  const all =
    nodes.length > MANY ? "" : seats.map((seat, index) => lines(seat, seats.slice(index + 1))).join("");
  return svg(
    "svg",
    {
      class: "ring",
      viewBox: `${-WIDTH / 2} ${-height / 2} ${WIDTH} ${height}`,
      role: "img",
      "aria-label": `${counted(nodes.length, "node")} and their links`,
    },
    svg("path", { class: "links", d: all, "stroke-width": large ? 1.2 : 0.25 }),
    svg("path", {
      class: "links selected",
      d: chosen
        ? lines(
            chosen,
            seats.filter((seat) => seat !== chosen),
          )
        : "",
    }),
    glyphs,
  );
}
