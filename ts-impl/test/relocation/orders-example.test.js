import { expect } from "chai";
import { memoryStore } from "spotwire";
import { orderService } from "../../../dist/ts-impl/examples/orders/app.js";
import { afterTest } from "../support/hosts.js";

describe("the order service example", () => {
  it("takes one payment for a repeated request, though the first copy of the app has gone", async () => {
    const store = memoryStore();
    const start = async () => {
      const app = orderService(store, "silent");
      afterTest(() => app.close());
      await app.ready();
      const call = async (method, url, payload, headers) => {
        const response = await app.inject({ method, url: `/orders/42${url}`, payload, headers });
        return [response.statusCode, response.json()];
      };
      return { app, call };
    };
    const first = await start();
    expect((await first.call("GET", ""))[0]).to.equal(404);
    expect((await first.call("POST", "/items", { sku: "hat" }))[0]).to.equal(400);
    await first.call("POST", "/items", { sku: "hat", cents: 500 });
    const pay = ({ call }, key) => call("POST", "/payment", undefined, { "idempotency-key": key });
    expect(await pay(first, "p-1")).to.deep.equal([200, { chargedCents: 500 }]);

    const second = await start();
    await first.app.close();
    expect(await pay(second, "p-1")).to.deep.equal([200, { chargedCents: 500 }]);
    const [status, { detail }] = await pay(second, "p-2");
    expect([status, detail]).to.deep.equal([409, { status: "paid" }]);
  });
});
