import { expect } from "chai";
import fc from "fast-check";
import { decodeUtf8, encodeUtf8 } from "#runtime/core/utf8.js";

const ascii = fc.string({ maxLength: 90, size: "max" });

describe("UTF-8", () => {
  it("encodes as Node does", () => {
    const check = (head, tail) => {
      const bytes = encodeUtf8(head + tail);
      expect(Buffer.from(bytes)).to.deep.equal(Buffer.from(head + tail));
      expect(decodeUtf8(bytes)).to.equal(head + tail);
    };
    fc.assert(fc.property(ascii, fc.string({ unit: "binary", maxLength: 1 }), check), {
      seed: 1,
      numRuns: 500,
    });
  });

  it("decodes a range, and refuses one that splits a character", () => {
    const bytes = Buffer.from("-\ufeffé-").subarray(1);
    expect(decodeUtf8(bytes, 0, 5)).to.equal("\ufeffé");
    expect(() => decodeUtf8(bytes, 0, 4)).to.throw(TypeError);
  });
});
