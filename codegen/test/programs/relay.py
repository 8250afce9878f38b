"""Prints some constants. Then unpacks the frames of each line, a batch in hex, and packs them again."""

import sys

import flatbuffers
from shop.CheckoutContract import CheckoutContract
from spotwire.Protocol import Protocol
from spotwire.wire.Frame import Frame, FrameT


def padded(length):
    return length + -length % Protocol.FRAME_ALIGNMENT


print(Protocol.VERSION, CheckoutContract.NAME.encode().hex(), CheckoutContract.PLACE_ORDER_PACKET)
for line in sys.stdin:
    batch, out = bytes.fromhex(line), b""
    while batch:
        frame = FrameT.InitFromObj(Frame.GetRootAs(batch, 4))
        batch = batch[padded(4 + int.from_bytes(batch[:4], "little")) :]
        if frame.body is not None:
            builder = flatbuffers.Builder()
            builder.FinishSizePrefixed(frame.Pack(builder))
            packed = builder.Output()
            out += packed.ljust(padded(len(packed)), b"\0")
    print(out.hex())
