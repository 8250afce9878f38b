// All that is known of the node, channel or object that was clicked.
/** @import { Location } from "../../model.js" */
/** @import { Child } from "./dom.js" */
/** @import { ChosenChannel, ChosenNode, ChosenObject, View } from "./view.js" */
import { html } from "./dom.js";
import { CLASS_NAMES, typeKey } from "./groups.js";
import { badge, bar, link, meter, note, row, table, weightIn } from "./parts.js";
import { linked } from "./ring.js";
import { nodeChooser, stateOf } from "./view.js";
import { counted, factsOf, kindName, lease, short, shown } from "./words.js";

/** @type {(view: View, kind: string, name: string) => Child[]} */
const title = (view, kind, name) => [
  html(
    "div",
    { class: "heading" },
    html("h2", {}, kind),
    html("button", { class: "plain", onclick: () => view.choose(undefined) }, "Close"),
  ),
  html("p", { class: "subject" }, shown(name)),
];

/** @param {[string, Child][]} facts */
const factList = (facts) =>
  html(
    "dl",
    {},
    facts.flatMap(([label, value]) => (value ? [html("dt", {}, label), html("dd", {}, value)] : [])),
  );

/** @type {(view: View, choice: ChosenNode) => Child[]} */
function nodeDetail(view, { family, group, rid }) {
  const nodes = view.status[family].find(({ name }) => name === group)?.nodes ?? [];
  const node = nodes.find((each) => each.rid === rid);
  if (!node) return [...title(view, "Node", rid), note("It has left the store.")];
  const { host, machine, endpoint, trustProfile, placement, channels } = node;
  const inMesh = family === "meshes";
  const only = { host, mesh: group, rid };
  const types = (placement?.types ?? []).map((type) =>
    row([
      [
        link(shown(type.name), () => view.list({ node: only, type: typeKey(type) })),
        html(
          "small",
          {},
          `${type.durable ? "durable " : ""}${CLASS_NAMES[type.objectClass]}, ${type.relocation}`,
        ),
      ],
      meter(type),
    ]),
  );
  const weights = channels.map(({ name, weight, eventsOnly }) =>
    row([shown(name), eventsOnly ? `${weight}, events only` : String(weight)]),
  );
  return [
    ...title(view, "Node", rid),
    factList([
      ["state", badge(stateOf(view, node))],
      [inMesh ? "mesh" : "channel", shown(group)],
      ["role", inMesh && node.role],
      [
        "links",
        inMesh && counted(nodes.filter((other) => other !== node && linked(node, other)).length, "node"),
      ],
      ["machine", machine && shown(machine)],
      ["endpoint", endpoint && shown(endpoint)],
      ["trust profile", trustProfile === null ? "none" : shown(trustProfile)],
      ["host", short(host)],
      ["lease", lease(node.leaseLeftMs)],
      ["weight", placement && String(placement.weight)],
      ["Spots", placement && meter(placement.spots)],
      ["Actors", placement && meter(placement.actors)],
    ]),
    types.length > 0 && table(["Type", "Objects"], types),
    weights.length > 0 && table(["Channel", "Weight"], weights),
    placement &&
      html("button", { class: "plain", onclick: () => view.list({ node: only }) }, "List its objects"),
  ];
}

/** @type {(view: View, choice: ChosenChannel) => Child[]} */
function channelDetail(view, { group, name }) {
  const nodes = view.status.meshes.find((mesh) => mesh.name === group)?.nodes ?? [];
  const total = nodes.reduce((sum, node) => sum + weightIn(node, name), 0);
  const rows = nodes.flatMap((node) => {
    const channel = node.channels.find((each) => each.name === name);
    if (!channel) return [];
    const share = total > 0 ? weightIn(node, name) / total : 0;
    const calls = html("div", { class: "meter" }, `${Math.round(share * 100)}%`, bar(share, "good"));
    const who = link(short(node.rid), nodeChooser(view, "meshes", group, node.rid));
    return [row([who, String(channel.weight), channel.eventsOnly ? "events only" : calls])];
  });
  return [...title(view, "Channel", name), table(["Node", "Weight", "Share"], rows)];
}

/** @type {(view: View, choice: ChosenObject, location: Location | undefined) => Child[]} */
function objectDetail(view, { kind, id }, location) {
  const object = location?.objects.find((each) => each.kind === kind);
  const head = title(view, kindName(object ?? { kind, type: "unknown" }), id);
  if (!object) return [...head, note(location ? "Nothing has this id now." : "Reading…")];
  const { owner } = object;
  return [
    ...head,
    factList(factsOf(object)),
    owner &&
      html(
        "button",
        { class: "plain", onclick: nodeChooser(view, "meshes", owner.mesh, owner.rid) },
        "Show its node",
      ),
  ];
}

/** @type {(view: View, location: Location | undefined) => Child[]} */
export function detail(view, location) {
  const { choice } = view;
  if (!choice) return [html("h2", {}, "Detail"), note("Click a node, a channel or an object.")];
  if (choice.is === "object")
    return objectDetail(view, choice, location?.id === choice.id ? location : undefined);
  return choice.is === "node" ? nodeDetail(view, choice) : channelDetail(view, choice);
}
