import protobuf from "protobufjs";
import type { Message } from "../message.js";

const type = protobuf
  .parse(
    `syntax = "proto3";
     message Message { uint32 id = 1; string player = 2; string text = 3; double x = 4; double y = 5; }`,
  )
  .root.lookupType("Message");

// protobufjs is called directly, which spares the two object conversions that proto-loader adds.
export const encode = (message: Message): Buffer => type.encode(message).finish() as Buffer;
export const decode = (bytes: Buffer): Message => type.decode(bytes) as unknown as Message;
