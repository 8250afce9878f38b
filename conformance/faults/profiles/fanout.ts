import { Feed } from "../../../ts-impl/src/channels/fanout-feed.js";
import { FanoutPublisher } from "../../../ts-impl/src/channels/fanout-publisher.js";
import { ZeromqTransport } from "../../../ts-impl/src/transport/zeromq-transport.js";
import { fault, wrap } from "../fault.js";

export const fanout = [
  fault(
    "greets-no-subscriber",
    "FO-4",
    wrap(ZeromqTransport, "publish", (_, publish, options) => publish(options, () => {})),
  ),
  fault(
    "numbers-events-from-0",
    "FO-2",
    wrap(FanoutPublisher, "submit", (publisher, submit, topic, call) => {
      publisher["sequence"]--;
      submit(topic, call);
      publisher["sequence"]++;
    }),
  ),
  fault(
    "waits-for-a-silent-publisher-for-ever",
    "FO-6",
    wrap(Feed, "establish", (feed, establish) => {
      establish();
      feed["owner"].env.clock.clearTimeout(feed["timer"]);
    }),
  ),
];
