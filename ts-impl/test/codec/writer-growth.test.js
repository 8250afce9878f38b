import { expect } from "chai";
import { Reader, Writer } from "spotwire/codec";
import { Frame } from "#runtime/wire/generated/frame.js";

describe("Writer", () => {
  it("keeps the size prefix of a buffer whose padding makes it grow", () => {
    const reply = (length) => ({ body: { type: "Reply", value: { payload: new Uint8Array(length) } } });
    for (let length = 0; length < 2048; length++) {
      const writer = new Writer();
      // This leaves room that is not a multiple of 8, which the second frame fills at one of these lengths.
      Frame.writeSizePrefixed(writer, reply(2001));
      const offset = writer.length;
      Frame.writeSizePrefixed(writer, reply(length));
      const { body } = Frame.readSizePrefixed(new Reader(writer.take()), offset);
      expect(body.value.payload).to.have.length(length);
    }
  });
});
