/** MC-4: each filter that would match the topic. There are as many as it has characters, however many subscribe. */
export function* filtersMatching(topic: string): Generator<string> {
  yield topic;
  for (let length = 0; length <= topic.length; length++) yield `${topic.slice(0, length)}*`;
}
